// Bounds, by --repair-limit, the calls of MPI that a death can leave waiting for ever and that
// nothing can interrupt.
#ifndef RESIL_JOB_WATCHDOG_H
#define RESIL_JOB_WATCHDOG_H

// `on_expiry` runs in a thread of its own, and must end the process.
void watchdog_start(void (*on_expiry)(double seconds));
void watchdog_stop(void);

#endif
