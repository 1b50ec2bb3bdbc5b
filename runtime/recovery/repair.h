// Makes the job whole again: revoke, drain, shrink, plan, regroup, hand over. The same round ends
// the job, since it settles whether a death that only some ranks saw came in time to matter.
#ifndef RESIL_RECOVERY_REPAIR_H
#define RESIL_RECOVERY_REPAIR_H

#include "recovery/plan.h"

// Every living process calls it, spares too, and gets the same verdict. After PLAN_RECOVER each
// rank has a process that holds the checkpoint job.epoch. Ends the job if that cannot be had.
enum verdict repair(void);

#endif
