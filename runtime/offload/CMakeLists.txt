add_library(resil-offload SHARED backend.c calls.c images.c mappings.c real.c regions.c)
set_target_properties(resil-offload PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(resil-offload PRIVATE ..)
target_link_libraries(resil-offload PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(resil-offload PRIVATE LINKER:--no-undefined LINKER:-z,now
  LINKER:-T,${PROJECT_SOURCE_DIR}/runtime/constant_size.ld)
install(TARGETS resil-offload DESTINATION lib)
