// Makes the job whole again: revoke, drain, shrink, plan, regroup, hand over.
#ifndef RESIL_RECOVER_REPAIR_H
#define RESIL_RECOVER_REPAIR_H

// Every living process calls it, spares too. Afterwards either job.finished is set, or each rank
// has a process that holds the checkpoint job.epoch. Ends the job if neither can be had.
void repair(void);

#endif
