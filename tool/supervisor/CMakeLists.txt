add_library(resil_supervisor STATIC
  allocation.c daemons.c events.c exit_status.c filter.c heartbeat.c host_monitor.c hostlist.c
  launch.c launcher.c launcher_flags.c levels.c node_memory.c noise.c output_ack.c placement.c probe.c reaper.c record.c
  relaunch.c relay.c repeats.c sentinel_step.c shims.c staging.c stdin_replay.c summary.c tags.c
  transport.c)
target_link_libraries(resil_supervisor PUBLIC
  resil_tool_common resil_options cJSON::cjson Threads::Threads)
