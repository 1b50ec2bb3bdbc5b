# These do no I/O, and the simulator builds them again.
set(core_sources gossip.c probe.c roster.c suspicion.c swim.c sync.c table.c walk.c wire.c)
list(TRANSFORM core_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/core/)

add_library(resil-group SHARED ${core_sources}
  address.c file.c group.c knock.c loop.c pmix.c queries.c seal.c)
set_target_properties(resil-group PROPERTIES
  C_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON RESIL_CORE_SOURCES "${core_sources}")
target_include_directories(resil-group PRIVATE . PUBLIC ../include)
target_link_libraries(resil-group PRIVATE sodium::sodium Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(resil-group PRIVATE LINKER:--as-needed LINKER:--no-undefined LINKER:-z,now)
install(TARGETS resil-group DESTINATION lib)

foreach(header resil_group.h resil_group_mpi.h)
  configure_file(../include/${header} ${PROJECT_BINARY_DIR}/include/${header} COPYONLY)
endforeach()
