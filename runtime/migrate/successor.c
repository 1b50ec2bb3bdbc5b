#include "migrate/successor.h"

#include "base/context.h"
#include "base/report.h"
#include "checkpoint/budget.h"
#include "checkpoint/checkpoint.h"
#include "checkpoint/redundancy/standby.h"
#include "job/ending.h"
#include "job/kills.h"
#include "job/roster.h"
#include "migrate/clone.h"
#include "migrate/spare_choice.h"
#include "monitor/watches.h"
#include "store/cache.h"
#include "ulfm/process_map.h"
#include "ulfm/tags.h"
#include "ulfm/team.h"

// The ranks stand still while it wakes.
static const double spare_nap_seconds = 0.02, successor_nap_seconds = 0.002;

struct successor successor = {.rank = NO_RANK};

// The job does not need a successor, so one that cannot go on ends alone.
static void quit(const char *why) {
    if (!successor_is_this() || job_is_repairing() || !context.main_thread)
        return;
    report_warning(true, "the spare on %s cannot take rank %d, and ends: %s", roster_host(),
                   successor.rank, why);
    roster_note_role(ROSTER_RETIRED, NO_RANK);
    watches_drop_out();
}

static void take_part(const struct part *part) {
    int64_t leg = checkpoint_header_in(&cache_find(&caches.own, caches.epoch)->image)->leg;
    successor = (struct successor){part->rank, part->other, leg, .was_slow = part->was_slow};
    job.rank = part->rank;
    job.is_replacement = true;
    ending_add_check(quit);
}

bool successor_await_call(void) {
    struct part part;
    while (team_sleep_until_called(process_map_process_of(0), TAG_CALL, spare_nap_seconds)) {
        if (standby_prepare() || !spare_choice_answer(&part))
            continue;
        roster_note_role(ROSTER_SUCCESSOR, part.rank);
        kills_at(POINT_CLONE);
        budget_measure();
        if (clone_receive(part.other)) {
            take_part(&part);
            return true;
        }
        roster_note_role(ROSTER_SPARE, NO_RANK);
        cache_release(&caches.own);
        cache_release(&caches.held);
    }
    return false;
}

static bool say_ready(void) {
    return PMPI_Send(NULL, 0, MPI_BYTE, successor.process, TAG_READY, team.everyone) == MPI_SUCCESS;
}

// After a repair its rank knows that it is waiting, since it has taken part.
void successor_await_switch(void) {
    kills_at(POINT_READY);
    if (!successor.has_begun)
        say_ready();
    successor.has_begun = true;
    while (team_sleep_until_called(successor.process, TAG_CLONE, successor_nap_seconds))
        successor.is_final = clone_receive(successor.process) && say_ready();
}
