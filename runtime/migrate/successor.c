#include "migrate/successor.h"

#include "base/report.h"
#include "checkpoint/checkpoint.h"
#include "job/ending.h"
#include "job/kills.h"
#include "job/process_map.h"
#include "migrate/clone.h"
#include "migrate/spare_choice.h"
#include "migrate/tags.h"
#include "monitor/roster.h"
#include "ulfm/team.h"

// The ranks stand still while it wakes.
static const double spare_nap_seconds = 0.02, successor_nap_seconds = 0.002;

struct successor successor = {.rank = NO_RANK};

static void take_part(const struct part *part) {
    int64_t leg = checkpoint_header_in(&cache_find(&job.own, job.epoch)->image)->leg;
    successor = (struct successor){part->rank, part->other, leg, .was_slow = part->was_slow};
    job.rank = part->rank;
    job.is_replacement = true;
}

bool successor_await_call(void) {
    struct part part;
    while (team_sleep_until_called(process_map_process_of(0), TAG_CALL, spare_nap_seconds)) {
        if (!spare_choice_answer(&part))
            continue;
        roster_note_role(ROSTER_SUCCESSOR, part.rank);
        kills_at(POINT_CLONE);
        if (clone_receive(part.other)) {
            take_part(&part);
            return true;
        }
        roster_note_role(ROSTER_SPARE, NO_RANK);
        cache_release(&job.own);
        cache_release(&job.held);
    }
    return false;
}

static bool say_ready(void) {
    return PMPI_Send(NULL, 0, MPI_BYTE, successor.process, TAG_READY, job.everyone) == MPI_SUCCESS;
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

void successor_quit(const char *why) {
    report_warning(true, "the spare on %s cannot take rank %d, and ends: %s", roster_host(),
                   successor.rank, why);
    roster_note_role(ROSTER_RETIRED, NO_RANK);
    ending_drop_out();
}
