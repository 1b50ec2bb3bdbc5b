// An attempt is two rounds, which every rank posts whether or not its timer expires: a proposal,
// and a vote that it has not passed its proposed head without knowing the outcome.
#include "checkpoint/preemption.h"

#include "base/context.h"
#include "checkpoint/meetings.h"
#include "checkpoint/wakeup.h"

#include <math.h>

static bool is_open, is_late;
static struct round *proposal, *vote;
static uint64_t stride_end;
static double least_wait, proposal_time;

void preemption_open(uint64_t end, double deadline, double patience) {
    is_open = true;
    stride_end = end;
    least_wait = patience;
    wakeup_set(deadline);
}

static void forget_attempt(void) {
    round_drop(&proposal);
    round_drop(&vote);
    is_late = false;
}

void preemption_drop(void) {
    if (is_open)
        wakeup_cancel();
    forget_attempt();
    is_open = false;
}

// A rank that declines is absent from the proposal, and the stride then runs to its end.
static void propose(uint64_t head) {
    forget_attempt();
    wakeup_cancel();
    proposal_time = context_now();
    proposal = round_post(ROUND_PREEMPT,
                          (struct tally){.iteration = head, .is_absent = head >= stride_end});
}

static void cast_vote(bool is_absent) {
    vote = round_post(ROUND_PREEMPT, (struct tally){.is_absent = is_absent});
}

static bool has_arrived(const struct round *round) {
    return round->request == MPI_REQUEST_NULL;
}

static bool is_declined(void) {
    return proposal->own.is_absent || (has_arrived(proposal) && proposal->all.is_absent);
}

uint64_t preemption_next(void) {
    return !proposal || is_declined()      ? UINT64_MAX
           : vote && has_arrived(proposal) ? proposal->all.iteration
                                           : proposal->own.iteration;
}

enum arrival preemption_check(uint64_t iteration) {
    if (is_open && !proposal && wakeup_has_expired())
        propose(iteration + 1);
    if (iteration < preemption_next())
        return LATE;
    double seconds = vote ? 0 : fmax(least_wait, context_now() - proposal_time);
    enum arrival arrival = meetings_await(proposal, seconds);
    if (!vote && arrival != FAILED)
        cast_vote(arrival == LATE);
    if (arrival != ARRIVED)
        return arrival;
    if (iteration < preemption_next())
        return LATE;

    // Every rank votes at this head or an earlier one, so it needs nothing more from this rank.
    arrival = meetings_await(vote, is_late ? 0 : team_patience());
    is_late = arrival == LATE;
    if (arrival != ARRIVED)
        return arrival;
    if (!vote->all.is_absent) {
        preemption_drop();
        return ARRIVED;
    }
    least_wait *= 2;
    propose(iteration + 1);
    return LATE;
}

enum arrival preemption_close(double seconds) {
    while (is_open && !meetings_are_over()) {
        if (!proposal)
            propose(stride_end);
        if (!vote)
            cast_vote(true);
        enum arrival arrival = is_declined() ? ARRIVED : meetings_await(proposal, seconds);
        if (arrival == ARRIVED && !is_declined())
            arrival = meetings_await(vote, seconds);
        if (arrival != ARRIVED)
            return arrival;
        if (is_declined() || !vote->all.is_absent)
            break;
        forget_attempt();
    }
    preemption_drop();
    return ARRIVED;
}
