add_executable(resil_cli
  compile.c compile_commands.c filter.c flags.c instrument.c job.c main.c relay.c run.c tags.c
  verdict.c)
set_target_properties(resil_cli PROPERTIES OUTPUT_NAME resil)
target_link_libraries(resil_cli PRIVATE resil_wrapper resil_options cJSON::cjson Threads::Threads)

install(TARGETS resil_cli DESTINATION bin)
