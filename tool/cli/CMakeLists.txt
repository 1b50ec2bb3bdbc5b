add_executable(resil_cli
  allocation.c compile.c compile_commands.c control.c doctor.c events.c explain.c feed.c filter.c
  flags.c hostlist.c inspect.c instrument.c job.c launch.c launcher.c levels.c main.c orders.c
  probe.c record.c relay.c run.c sentinel.c settings.c shelter.c stage.c staging.c status.c
  summary.c tags.c verdict.c watch.c witness.c
  delivery.c repeats.c
  imports.c
  ../report/event_file.c ../report/history.c ../report/html.c ../report/report.c
  ../report/timeline.c
  ../verify/judge.c ../verify/origin.c ../verify/trial.c ../verify/verify.c)
set_target_properties(resil_cli PROPERTIES OUTPUT_NAME resil)
target_link_libraries(resil_cli PRIVATE
  resil_values resil_wrapper resil_options cJSON::cjson Threads::Threads)

install(TARGETS resil_cli DESTINATION bin)
