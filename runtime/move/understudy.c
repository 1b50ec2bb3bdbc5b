#include "move/understudy.h"

#include "base/report.h"
#include "control/roster.h"
#include "move/casting.h"
#include "move/clone.h"
#include "move/tags.h"
#include "recover/checkpoint.h"
#include "recover/ending.h"
#include "recover/kills.h"
#include "recover/seating.h"
#include "recover/team.h"

// The ranks stand still while it wakes.
static const double spare_nap_seconds = 0.02, understudy_nap_seconds = 0.002;

struct understudy understudy = {.rank = NO_RANK};

static void take_part(const struct part *part) {
    int64_t leg = checkpoint_header_in(&shelf_find(&job.own, job.epoch)->image)->leg;
    understudy = (struct understudy){part->rank, part->other, leg, .was_slow = part->was_slow};
    job.rank = part->rank;
    job.is_replacement = true;
}

bool understudy_await_call(void) {
    struct part part;
    while (team_sleep_until_called(seating_process_of(0), TAG_CALL, spare_nap_seconds)) {
        if (!casting_attend(&part))
            continue;
        roster_note_role(ROSTER_UNDERSTUDY, part.rank);
        kills_at(POINT_CLONE);
        if (clone_receive(part.other)) {
            take_part(&part);
            return true;
        }
        roster_note_role(ROSTER_SPARE, NO_RANK);
        shelf_release(&job.own);
        shelf_release(&job.held);
    }
    return false;
}

static bool say_ready(void) {
    return PMPI_Send(NULL, 0, MPI_BYTE, understudy.process, TAG_READY, job.everyone) == MPI_SUCCESS;
}

// After a repair its rank knows that it is waiting, since it has taken part.
void understudy_await_switch(void) {
    kills_at(POINT_READY);
    if (!understudy.has_begun)
        say_ready();
    understudy.has_begun = true;
    while (team_sleep_until_called(understudy.process, TAG_CLONE, understudy_nap_seconds))
        understudy.is_final = clone_receive(understudy.process) && say_ready();
}

void understudy_quit(const char *why) {
    report_warning(true, "the spare on %s cannot take rank %d, and ends: %s", roster_host(),
                   understudy.rank, why);
    roster_note_role(ROSTER_RETIRED, NO_RANK);
    ending_drop_out();
}
