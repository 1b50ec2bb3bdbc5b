#include "message_log/local_vote.h"

#include "checkpoint/files/file_rollback.h"
#include "checkpoint/schedule.h"
#include "files/touches.h"
#include "job/record.h"
#include "message_log/choices.h"
#include "message_log/determinants.h"
#include "message_log/level.h"
#include "message_log/receipts.h"
#include "message_log/redo.h"
#include "mpi/call.h"
#include "store/cache.h"
#include "ulfm/team.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

struct stance {
    bool is_replacement;
    bool goes_back;
    int keeps_choices_of;
    double seconds_lost;
    uint64_t next_chance;
};

struct inquiry {
    struct objection *objection;
    struct stance *stances;
    bool *goes_back;
    bool is_refused;
};

static bool share_stances(struct inquiry *inquiry) {
    if (PMPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, inquiry->stances, sizeof(struct stance), MPI_BYTE,
                       team.ranks) != MPI_SUCCESS)
        return false;
    for (int rank = 0; rank < job.size; rank++)
        inquiry->goes_back[rank] = inquiry->stances[rank].goes_back;
    return true;
}

// The messages between a lost rank and its neighbours are in no log.
static bool find_who_goes_back(struct inquiry *inquiry) {
    if (!share_stances(inquiry))
        return false;
    if (settings.failure_unit == UNIT_RANK)
        return true;
    struct stance *own = &inquiry->stances[job.rank];
    for (int rank = 0; rank < job.size; rank++)
        own->goes_back |= inquiry->stances[rank].is_replacement && message_log_is_near(rank);
    if (own->goes_back && !job.is_replacement && (!context.main_thread || context_in_openmp()))
        problem_set(&inquiry->objection->problem,
                    "rank %d shares the failed node, and cannot be unwound", job.rank);
    return share_stances(inquiry);
}

static void require_a_survivor(const struct inquiry *inquiry) {
    for (int rank = 0; rank < job.size; rank++)
        if (!inquiry->goes_back[rank])
            return;
    problem_set(&inquiry->objection->problem, "every rank has to go back");
}

static void announce_fallback(const struct objection *objection) {
    bool differs = objection->kind == OBJECTION_DIFFERENCE;
    report_text_as(EVENT_FALLBACK, differs ? "\"differs\":true," : "\"differs\":false,", "text",
                   objection->problem.text);
    if (differs || level_is_local())
        report_say("all ranks go back to the checkpoint: %s", objection->problem.text);
    if (!differs)
        return;
    report_say("the replay differed, so either some state is not saved and the result may be "
               "wrong, or the program does not repeat itself exactly; `resil verify` tells which");
    RECORD_SET(differing_replays, RECORD_GET(differing_replays) + 1);
}

static bool hear_objections(struct inquiry *inquiry) {
    const struct objection *objection = inquiry->objection;
    static const int precedences[] = {[OBJECTION_DIFFERENCE] = 0,
                                      [OBJECTION_FAILED_REPLAY] = 1,
                                      [OBJECTION_OBSTACLE] = 2,
                                      [OBJECTION_VAGUE] = 3};
    int precedence = precedences[objection->kind];
    int first;
    if (!team_elect(problem_found(&objection->problem) ? precedence : NO_CLAIM, &first))
        return false;
    inquiry->is_refused = first != NO_RANK;
    if (first == job.rank)
        announce_fallback(objection);
    return true;
}

static bool pass_choices(const struct inquiry *inquiry) {
    int held_rank = determinants_owner(), keeper = MPI_PROC_NULL;
    for (int rank = 0; job.is_replacement && rank < job.size; rank++)
        if (inquiry->stances[rank].keeps_choices_of == job.rank)
            keeper = rank;
    bool gives = held_rank != NO_RANK && inquiry->stances[held_rank].is_replacement;
    struct buffer choices = {0};
    bool has_passed =
        team_exchange(determinants_kept(), gives ? held_rank : MPI_PROC_NULL, &choices, keeper);
    if (has_passed && inquiry->goes_back[job.rank])
        choices_load(job.is_replacement ? reader_of(&choices) : choices_own(), caches.epoch,
                     &inquiry->objection->problem);
    buffer_release(&choices);
    return has_passed;
}

// Two ranks that go back must not share one either, since survivors no longer hold them in order.
static bool compare_files(const struct inquiry *inquiry) {
    if (job.is_replacement)
        file_rollback_touch_changed_files();
    bool is_compared = true;
    struct buffer keys = {0};
    for (int rank = 0; is_compared && rank < job.size; rank++) {
        if (!inquiry->goes_back[rank])
            continue;
        keys.size = 0;
        if (rank == job.rank)
            touches_list(0, &keys);
        is_compared = team_broadcast(&keys, rank);
        if (is_compared && rank != job.rank && touches_conflict_with(reader_of(&keys)))
            problem_set(&inquiry->objection->problem,
                        "ranks %d and %d share a file that one has changed", rank, job.rank);
    }
    buffer_release(&keys);
    return is_compared;
}

static bool inquire(struct inquiry *inquiry) {
    if (!find_who_goes_back(inquiry))
        return false;
    require_a_survivor(inquiry);
    if (!hear_objections(inquiry))
        return false;
    if (inquiry->is_refused)
        return true;
    if (!inquiry->goes_back[job.rank])
        redo_link_requests();
    return pass_choices(inquiry) && compare_files(inquiry) &&
           receipts_exchange(inquiry->goes_back, &inquiry->objection->problem) &&
           hear_objections(inquiry);
}

bool local_vote_hold(struct objection *own, double seconds_lost, struct local_vote *local_vote) {
    struct inquiry inquiry = {own, checked_calloc((size_t)job.size, sizeof(struct stance)),
                              checked_calloc((size_t)job.size, sizeof(bool)), false};
    inquiry.stances[job.rank] =
        (struct stance){job.is_replacement, job.is_replacement, determinants_owner(), seconds_lost,
                        job.is_replacement ? 0 : schedule_next_chance()};
    // A collective that a death has cut short may have reported success.
    bool is_known = inquire(&inquiry) && !team_needs_repair();
    if (is_known && !inquiry.is_refused)
        local_vote->part = inquiry.goes_back[job.rank] ? LOCAL_GOES_BACK : LOCAL_STAYS;
    for (int rank = 0; rank < job.size; rank++) {
        local_vote->seconds_lost =
            fmax(local_vote->seconds_lost, inquiry.stances[rank].seconds_lost);
        if (inquiry.stances[rank].next_chance > local_vote->reunion)
            local_vote->reunion = inquiry.stances[rank].next_chance;
    }
    free(inquiry.stances);
    free(inquiry.goes_back);
    return is_known;
}
