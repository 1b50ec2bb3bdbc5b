add_executable(resil-stager
  cache.c cache_cleaner.c coordinator.c invalidation.c link.c local.c loop.c main.c member.c
  shared_dirs.c source.c start.c ticket.c tree.c)
target_link_libraries(resil-stager PRIVATE
  resil_tool_common resil_options resil_stage_client sodium::sodium Threads::Threads)
target_include_directories(resil-stager SYSTEM PRIVATE ${xxhash_INCLUDE_DIR})
resil_bypass_library_path(resil-stager ${sodium_LIBRARY})

install(TARGETS resil-stager DESTINATION bin)
