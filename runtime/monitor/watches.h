// Starts and stops what watches over the processes of a job that can act on trouble: the sensors,
// the pace and the fencing of frozen processes.
#ifndef RESIL_MONITOR_WATCHES_H
#define RESIL_MONITOR_WATCHES_H

void watches_start(void);
// After the start and after each repair.
void watches_update(void);
void watches_stop(void);

// Ends a process that has no rank, while the job goes on.
__attribute__((noreturn)) void watches_drop_out(void);

#endif
