// All that the ranks agree on between failures goes through one series of non-blocking reductions.
// Ranks that disagree on what comes next, as when one has left the loop, find their rounds mixed.
#ifndef RESIL_CHECKPOINT_ROUNDS_H
#define RESIL_CHECKPOINT_ROUNDS_H

#include "ulfm/team.h"

enum round_kind {
    ROUND_PLAN = 1,
    ROUND_MEET = 2,
    ROUND_VOTE = 4,
    ROUND_LEAVE = 8,
    ROUND_PREEMPT = 16
};

enum cadence_kind { TO_MEMORY, TO_FILES, CADENCES };

struct tally {
    // Any rank's.
    uint64_t kinds;
    uint64_t shapes; // of the loop, for level.h
    bool was_mixed;
    bool is_absent;
    bool has_problem;
    bool has_guess;
    bool has_removed_files;
    bool has_told_of_guess;
    bool is_busy;               // with a send or a collective
    bool has_synchronous_sends; // that are unfinished
    bool wants_file;
    bool wants_stop;
    bool can_wait;       // for a checkpoint until the next round
    bool must_last;      // no rollback may go past this checkpoint
    bool shuns_rollback; // local recovery is relied on
    bool has_restless_state;
    bool has_order;
    bool wants_move;
    bool has_successor;
    bool awaits_successor;
    bool is_due[CADENCES]; // by the count of iterations, at the next round
    // The sum.
    uint64_t message_balance;
    uint64_t collective_balance;
    double busy_share;
    // The greatest.
    uint64_t iteration;
    uint64_t last_in_loop; // that rank, plus 1
    uint64_t log_bytes;
    uint64_t health;
    uint64_t bytes_sent; // of the checkpoint before
    double setup_seconds;
    double since[CADENCES]; // the last checkpoint, at the next round
    double per_iteration;
    double cost[CADENCES];
    double failure_rate;  // of those that a spare repairs
    double logging_share; // of the time; 0 until it has been measured
    double log_fill;      // of --message-limit, at the next round
    double log_growth;    // the same, in one iteration
};

struct round {
    MPI_Request request;
    bool failed;
    struct tally own;
    struct tally all; // once it has arrived
};

struct round *round_post(enum round_kind kind, struct tally own);
enum arrival round_await(struct round *round, double seconds);

static inline bool round_is_mixed(const struct round *round) {
    return round->all.kinds != round->own.kinds;
}

// Lets go of a round, whether or not it has arrived, and sets the pointer to null. It may be null.
void round_drop(struct round **round);

// Before MPI stops: MPICH warns of every datatype that is left.
void rounds_stop(void);

#endif
