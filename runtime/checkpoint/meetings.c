#include "checkpoint/meetings.h"

#include "base/report.h"
#include "job/job.h"
#include "job/kills.h"

#include <math.h>

static struct round *overdue, *leaving;
static uint64_t exits_untold; // loops that this rank has left since the one in `leaving`
static uint64_t last_exit;
static bool are_over;

enum arrival meetings_await(struct round *round, double seconds) {
    static bool told;
    enum arrival arrival = round_await(round, seconds);
    if (arrival != ARRIVED || !round_is_mixed(round))
        return arrival;
    // A preemption may meet the exit of a rank that is merely ahead.
    if (round->own.kinds == ROUND_PREEMPT) {
        are_over = true;
        return LATE;
    }
    if (!are_over && !told && round->all.last_in_loop == round->own.last_in_loop) {
        const char *text = "some ranks have left the loop, so it has no more checkpoints";
        report_text_event(EVENT_WARNING, text);
        report_say("%s", text);
    }
    told = are_over = true;
    return LATE;
}

bool meetings_are_over(void) {
    return are_over;
}

enum arrival meetings_vote(struct tally *ballot) {
    struct round *round = round_post(ROUND_VOTE, *ballot);
    enum arrival arrival = round_await(round, HUGE_VAL);
    *ballot = round->all;
    round_drop(&round);
    return arrival == ARRIVED && ballot->is_absent ? LATE : arrival;
}

// A rank that has waited too long votes absent and goes on. So whoever sees the meeting complete
// knows that every vote will come.
enum arrival meetings_meet(struct tally *ballot) {
    kills_at(POINT_MEET);
    round_drop(&overdue);
    overdue = round_post(ROUND_MEET, *ballot);
    enum arrival arrival = meetings_await(overdue, team_patience());
    if (arrival == LATE && !are_over) {
        struct round *vote = round_post(ROUND_VOTE, (struct tally){.is_absent = true});
        round_drop(&vote);
    }
    if (arrival != ARRIVED)
        return arrival;
    ballot->iteration = overdue->all.iteration;
    round_drop(&overdue);
    kills_at(POINT_VOTE);
    return meetings_vote(ballot);
}

uint64_t meetings_review(void) {
    if (!overdue || meetings_await(overdue, 0) != ARRIVED)
        return 0;
    uint64_t iteration = overdue->all.iteration;
    round_drop(&overdue);
    return iteration;
}

void meetings_leave(uint64_t iteration) {
    round_drop(&overdue);
    are_over = false;
    last_exit = iteration;
    if (leaving) {
        exits_untold++;
        return;
    }
    leaving = round_post(ROUND_LEAVE, (struct tally){.iteration = iteration});
}

void meetings_leave_again(void) {
    meetings_leave(last_exit);
}

enum arrival meetings_settle(struct departures *departures, double seconds) {
    *departures = (struct departures){0};
    while (leaving) {
        enum arrival arrival = round_await(leaving, seconds);
        if (arrival != ARRIVED)
            return arrival;
        struct tally next = leaving->own;
        next.was_mixed = round_is_mixed(leaving);
        bool goes_on = next.was_mixed || exits_untold;
        if (!next.was_mixed) {
            uint64_t behind = leaving->all.iteration - next.iteration;
            departures->behind += behind;
            departures->were_mixed |= leaving->all.was_mixed;
            next.iteration = last_exit += behind;
            exits_untold -= goes_on;
        }
        round_drop(&leaving);
        if (goes_on)
            leaving = round_post(ROUND_LEAVE, next);
    }
    return ARRIVED;
}

void meetings_drop_all(void) {
    round_drop(&overdue);
    round_drop(&leaving);
    exits_untold = 0;
    are_over = false;
}
