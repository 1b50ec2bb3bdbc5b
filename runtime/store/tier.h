// Writes checkpoints to one directory in the background. One process of those that share the
// directory watches the files fill up, and commits; so no thread needs MPI.
#ifndef RESIL_STORE_TIER_H
#define RESIL_STORE_TIER_H

#include "base/thread.h"
#include "store/archive.h"
#include "store/catalog.h"

#include <stdatomic.h>

enum { TIER_RECORDS = 2 }; // a rank's own, and the copy that it holds

struct tier {
    struct path_text directory;
    int keep;
    // These run in the background, and may be null.
    void (*before_write)(void);
    void (*check_hold)(void); // before a rename or a removal; returns only if that is allowed
    bool (*may_commit)(struct tier *tier); // sets the problem if not
    void (*before_commit)(void);
    void (*on_outcome)(struct tier *tier);

    // For the next write. The bytes must stay in place until it has been written.
    struct archive_request request;
    struct archive_record records[TIER_RECORDS];
    int record_count;
    struct buffer outputs; // the program's files to sync first; each path ends with a null
    bool commits;

    // Of the last write. The rest is valid once the thread has stopped.
    atomic_bool is_written;
    atomic_int error;
    struct archive_receipt receipts[TIER_RECORDS];
    _Atomic double seconds;
    double start;
    bool is_committed;
    uint64_t size, stored; // of all its records
    uint64_t oldest;       // checkpoint that is kept
    struct problem problem;

    struct buffer indices[TIER_RECORDS]; // of the last checkpoint that was committed
    struct thread thread;
    sem_t written;
};

// The partial checkpoint's folder must exist.
void tier_start(struct tier *tier);
// Waits until this process's records are written, or have failed.
void tier_await_writing(struct tier *tier);
// Ends the wait for others: what is still not whole is removed.
void tier_stop(struct tier *tier);

// After a commit: lets the next checkpoint borrow from it, and from those of its lenders that all
// ranks together have `borrowed` the most from.
void tier_build_on_last(struct tier *tier, const uint64_t borrowed[ARCHIVE_LENDERS]);
void tier_forget_lenders(struct tier *tier);

#endif
