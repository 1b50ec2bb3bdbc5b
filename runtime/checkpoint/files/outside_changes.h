// Before files are taken back: has anyone but the job changed them, or the job's inputs?
#ifndef RESIL_CHECKPOINT_FILES_OUTSIDE_CHANGES_H
#define RESIL_CHECKPOINT_FILES_OUTSIDE_CHANGES_H

#include "base/report.h"
#include "files/undo_log.h"

struct way_back {
    const struct undo_log *log; // loaded
    struct reader image;        // empty if there is none
    int64_t last_alive;         // of the job; INT64_MAX if it is running
    bool is_before_replay;      // and another check will follow if inputs_unchecked says so
};

// All ranks take part. Ends the job if any has, or finds, a problem. Returns false if a process has
// died.
bool outside_changes_check(struct way_back way, struct problem *problem);

#endif
