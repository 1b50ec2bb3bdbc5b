add_executable(resil-stager
  cache.c coordinator.c keeper.c link.c local.c loop.c main.c marks.c member.c source.c start.c
  ticket.c tree.c zones.c)
target_link_libraries(resil-stager PRIVATE
  resil_tool_common resil_options resil_stage_client sodium::sodium Threads::Threads)
resil_bypass_library_path(resil-stager ${sodium_LIBRARY})

install(TARGETS resil-stager DESTINATION bin)
