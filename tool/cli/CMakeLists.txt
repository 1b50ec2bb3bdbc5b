add_executable(resil_cli
  allocation.c compile.c compile_commands.c events.c feed.c filter.c flags.c hostlist.c instrument.c
  job.c launch.c launcher.c levels.c main.c probe.c record.c relay.c run.c sentinel.c shelter.c
  control.c orders.c status.c tags.c verdict.c watch.c witness.c
  settings.c stage.c staging.c)
set_target_properties(resil_cli PROPERTIES OUTPUT_NAME resil)
target_link_libraries(resil_cli PRIVATE resil_wrapper resil_options cJSON::cjson Threads::Threads)

install(TARGETS resil_cli DESTINATION bin)
