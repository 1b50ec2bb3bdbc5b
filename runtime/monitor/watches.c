#include "monitor/watches.h"

#include "job/process_map.h"
#include "monitor/fencing.h"
#include "monitor/health.h"
#include "monitor/pace.h"
#include "monitor/roster.h"

void watches_start(void) {
    if (!job_can_act())
        return;
    health_start();
    pace_start();
}

void watches_update(void) {
    if (!job_can_act())
        return;
    if (job.rank == NO_RANK || process_map_leads_node())
        health_watch();
    else
        health_stop();
}

void watches_note_living(const struct inventory *processes, int count) {
    int launched = job.size + job.options.spares;
    static bool *is_gone;
    if (!is_gone)
        is_gone = checked_calloc((size_t)launched, sizeof *is_gone);
    // A shrink keeps the order.
    for (int number = 0, next = 0; number < launched; number++) {
        bool is_living = next < count && processes[next].launch_number == number;
        next += is_living;
        if (is_living || is_gone[number])
            continue;
        is_gone[number] = true;
        fencing_note_death(number);
        if (job.rank == 0)
            roster_note_death(number);
    }
}

void watches_stop(void) {
    health_stop();
    pace_stop();
    fencing_stop();
}
