// Stops MPI, once the job's outcome is settled.
#ifndef RESIL_RECOVERY_SHUTDOWN_H
#define RESIL_RECOVERY_SHUTDOWN_H

// Only the first call acts. If MPI takes longer than --repair-limit, `on_expiry` ends the process.
void shutdown_mpi(void (*on_expiry)(double seconds));
// For a process that has no rank.
__attribute__((noreturn)) void shutdown_spare(void);

#endif
