add_library(resil_stage_client STATIC
  index.c client/client.c client/programs.c client/tls.c client/walk.c)
target_include_directories(resil_stage_client PUBLIC ..)

add_library(resil-stage-audit MODULE audit/audit.c audit/names.c audit/search.c)
add_library(resil-stage MODULE
  preload/execs.c preload/interpose.c preload/listings.c preload/opens.c preload/status.c
  preload/writes.c)
set_target_properties(resil_stage_client resil-stage-audit resil-stage PROPERTIES
  C_VISIBILITY_PRESET hidden)
foreach(library resil-stage-audit resil-stage)
  target_link_libraries(${library} PRIVATE resil_stage_client ${CMAKE_DL_LIBS})
  target_link_options(${library} PRIVATE LINKER:--no-undefined LINKER:-z,now)
endforeach()
# libresil comes first and defines the same names. Calls within this library must not lead there.
target_link_options(resil-stage PRIVATE LINKER:-Bsymbolic-functions)
install(TARGETS resil-stage-audit resil-stage DESTINATION lib)

# What starts before staging must find its libraries ahead of LD_LIBRARY_PATH, which may lead
# through the shared file system. Only the older kind of run-time path comes first.
function(resil_bypass_library_path target)
  find_library(libc_LIBRARY libc.so.6 REQUIRED)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  foreach(library ${libc_LIBRARY} ${ARGN})
    get_filename_component(directory ${library} DIRECTORY)
    target_link_options(${target} PRIVATE LINKER:-rpath,${directory})
  endforeach()
endfunction()
resil_bypass_library_path(resil-stage-audit)
