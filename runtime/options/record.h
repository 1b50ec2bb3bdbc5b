// What the runtime and `resil run` tell each other. `mpirun` with ULFM exits 0 whatever happened,
// so a job is judged by this file: a header, which lasts through relaunches, and a slot for each
// rank.
#ifndef RESIL_RECORD_H
#define RESIL_RECORD_H

#include "options/control.h"
#include "options/options.h"

#define RECORD_VARIABLE "RESIL_RECORD"
// When `resil run` began, in microseconds since 1970. Events count their time from then.
#define ORIGIN_VARIABLE "RESIL_ORIGIN"

// Each rank's undo log lies beside the record.
#define RECORD_UNDO_SUFFIX ".undo-%d"
// A folder for the runtime's other files.
#define RECORD_FILES_SUFFIX ".files"
// Follows the name of a log while a shorter one is being written.
#define UNDO_DRAFT_SUFFIX ".partial"

// The status of a job that has stopped at a checkpoint, to be resumed: EX_TEMPFAIL.
enum { STATUS_STOPPED = 75 };

struct progress {
    uint64_t iteration;
    uint64_t has_checkpoint;
    uint64_t checkpoint_iteration;
};

// Of all launches, for the summary.
struct totals {
    uint64_t checkpoints;
    double checkpoint_seconds;
    uint64_t recoveries;
    uint64_t moves;
};

// What the commands that talk to a job need to know of it.
struct setting {
    int32_t pid; // of `resil run`
    char host[HOST_NAME_SIZE];
    int32_t ranks;
    int32_t spares; // that the present launch began with
    int32_t launches;
    bool has_dir; // of the user's
    bool may_relaunch;
    bool may_have_spares;
};

// Checkpoints are named by their number in --dir, and 0 stands for none.
struct record_header {
    // From `resil run`.
    uint64_t stop;      // asks for a last checkpoint; SIGCONT makes every rank look at once
    uint64_t set_aside; // has failed twice, so the one before is to be used if there is one
    uint64_t has_death; // under srun: a rank of this launch has ended badly
    // Standard output is written out up to the checkpoints before this one. With 0, none waits.
    uint64_t output_undelivered;
    struct setting setting;

    // From the runtime.
    uint64_t has_opened_dir;         // so --fresh and --resume-from have been carried out
    uint64_t resumed_from;           // in the latest launch
    uint64_t furthest;               // the highest iteration of any checkpoint in --dir
    uint64_t filed, filed_iteration; // the last that was committed
    uint64_t not_filed;              // the last that could not be written
    uint64_t output_awaited;         // the last that has had to wait for standard output
    uint64_t has_changed_job;        // the latest launch resumed with another build or set-up
    uint64_t differing_replays;
    uint64_t orders_taken;
    uint64_t has_told_of_network;
    uint64_t spares_wanted; // for the next launch, or 0
    struct progress progress;
    struct totals totals;
    unsigned char killed[MAX_KILLS]; // the orders of --kill that have been obeyed
    unsigned char killed_at[MAX_KILLS];
};

enum record_state {
    RECORD_EMPTY = 0,     // the runtime never ran in this rank
    RECORD_STARTED = 'S', // still running, or killed
    RECORD_EXITED = 'E',  // left in good order, with `status`
    RECORD_CRASHED = 'C', // of the signal `status`
    RECORD_ABORTED = 'A', // ended the whole job with `status`, and said why
    RECORD_GAVE_UP = 'G', // the same, after a failure that a relaunch may overcome
    RECORD_STOPPED =
        'T', // left after the last checkpoint that a signal or the time limit asked for
};

struct record_slot {
    unsigned char state;
    unsigned char status;
    unsigned char crash[6]; // tells the last crash of this rank from others
};

static inline size_t record_slot_offset(int rank) {
    return sizeof(struct record_header) + (size_t)rank * sizeof(struct record_slot);
}

#endif
