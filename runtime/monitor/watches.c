#include "monitor/watches.h"

#include "checkpoint/budget.h"
#include "job/job.h"
#include "monitor/fencing.h"
#include "monitor/health.h"
#include "monitor/pace.h"
#include "ulfm/process_map.h"

#include <signal.h>
#include <stdlib.h>

void watches_start(void) {
    if (!job_can_act())
        return;
    health_start();
    pace_start();
}

void watches_update(void) {
    if (!job_can_act())
        return;
    if (job.rank == NO_RANK || nodes.index_here == 0)
        health_watch();
    else
        health_stop();
}

void watches_stop(void) {
    health_stop();
    budget_stop();
    pace_stop();
    fencing_stop();
}

// MPI_Finalize is for all processes together. To the others this is the death of a spare.
void watches_drop_out(void) {
    watches_stop();
    raise(SIGKILL);
    abort();
}
