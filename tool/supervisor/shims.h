// Commands of `resil` that the launcher is made to start. Each runs the program that follows it.
#ifndef RESIL_SUPERVISOR_SHIMS_H
#define RESIL_SUPERVISOR_SHIMS_H

// Before each rank: leaves one heartbeat process on its host. With no program, it is that process.
#define SENTINEL_COMMAND "sentinel"
int shim_start_heartbeat(char **program);

// Before a launcher's daemon: blocks a scheduler's warnings.
#define BLOCK_SIGNALS_COMMAND "block-signals"
int shim_block_signals(char **program);

// Before each rank under srun: kills it once another has died.
#define WITNESS_COMMAND "witness"
int shim_kill_on_failure(char **program);

#endif
