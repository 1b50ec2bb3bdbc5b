add_executable(resil_cli
  add_spares.c checkpoint.c compile.c compile_commands.c control.c doctor.c evacuate.c explain.c
  flags.c inspect.c instrument.c main.c report.c run.c settings.c stage.c status.c suggest.c
  verify.c ../suggest/profiles.c
  ../report/event_file.c ../report/history.c ../report/html.c ../report/timeline.c
  ../verify/changed_files.c ../verify/divergence.c ../verify/oracle.c ../verify/trial.c)
set_target_properties(resil_cli PROPERTIES OUTPUT_NAME resil)
target_link_libraries(resil_cli PRIVATE resil_supervisor resil_values resil_wrapper)

install(TARGETS resil_cli DESTINATION bin)
