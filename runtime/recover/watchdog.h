// Ends the job if a repair takes longer than --repair-limit. MPI's own agreement can deadlock when
// a second process dies during it, and no call can interrupt that.
#ifndef RESIL_RECOVER_WATCHDOG_H
#define RESIL_RECOVER_WATCHDOG_H

void watchdog_start(void);
void watchdog_stop(void);

#endif
