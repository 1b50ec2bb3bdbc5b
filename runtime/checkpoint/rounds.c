#include "checkpoint/rounds.h"

#include "mpi/requests.h"
#include "ulfm/team.h"

#include <stdlib.h>

#define TAKE_GREATER(field) all->field = own->field > all->field ? own->field : all->field

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
static void combine(void *in, void *in_out, int *count, MPI_Datatype *type) {
    (void)type;
    const struct tally *own = in;
    for (struct tally *all = in_out; all < (struct tally *)in_out + *count; all++, own++) {
        all->kinds |= own->kinds;
        all->shapes |= own->shapes;
        all->was_mixed |= own->was_mixed;
        all->is_absent |= own->is_absent;
        all->has_problem |= own->has_problem;
        all->has_guess |= own->has_guess;
        all->has_removed_files |= own->has_removed_files;
        all->has_told_of_guess |= own->has_told_of_guess;
        all->is_busy |= own->is_busy;
        all->has_synchronous_sends |= own->has_synchronous_sends;
        all->wants_file |= own->wants_file;
        all->wants_stop |= own->wants_stop;
        all->can_wait |= own->can_wait;
        all->must_last |= own->must_last;
        all->shuns_rollback |= own->shuns_rollback;
        all->has_restless_state |= own->has_restless_state;
        all->has_order |= own->has_order;
        all->wants_move |= own->wants_move;
        all->has_successor |= own->has_successor;
        all->awaits_successor |= own->awaits_successor;
        all->busy_share += own->busy_share;
        all->message_balance += own->message_balance;
        all->collective_balance += own->collective_balance;
        TAKE_GREATER(iteration);
        TAKE_GREATER(last_in_loop);
        TAKE_GREATER(log_bytes);
        TAKE_GREATER(health);
        TAKE_GREATER(bytes_sent);
        TAKE_GREATER(setup_seconds);
        TAKE_GREATER(per_iteration);
        TAKE_GREATER(failure_rate);
        TAKE_GREATER(logging_share);
        TAKE_GREATER(log_fill);
        TAKE_GREATER(log_growth);
        for (int kind = 0; kind < CADENCES; kind++) {
            all->is_due[kind] |= own->is_due[kind];
            TAKE_GREATER(since[kind]);
            TAKE_GREATER(cost[kind]);
        }
    }
}

static MPI_Datatype tally_type;

void rounds_stop(void) {
    if (tally_type)
        PMPI_Type_free(&tally_type);
}

struct round *round_post(enum round_kind kind, struct tally own) {
    static MPI_Op op;
    if (!op) {
        PMPI_Type_contiguous(sizeof own, MPI_BYTE, &tally_type);
        PMPI_Type_commit(&tally_type);
        PMPI_Op_create(combine, true, &op);
    }
    struct round *round = checked_calloc(1, sizeof *round);
    round->request = MPI_REQUEST_NULL;
    round->own = own;
    round->own.kinds = kind;
    round->own.last_in_loop = kind == ROUND_LEAVE ? 0 : (uint64_t)job.rank + 1;
    round->failed = PMPI_Iallreduce(&round->own, &round->all, 1, tally_type, op, team.meetings,
                                    &round->request) != MPI_SUCCESS;
    return round;
}

enum arrival round_await(struct round *round, double seconds) {
    enum arrival arrival = round->failed ? FAILED : team_await(&round->request, seconds);
    round->failed = arrival == FAILED;
    return arrival;
}

void round_drop(struct round **round) {
    if (*round && (*round)->request != MPI_REQUEST_NULL)
        requests_abandon((*round)->request, *round);
    else
        free(*round);
    *round = NULL;
}
