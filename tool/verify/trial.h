// One run of a program under `resil run`, with or without a kill.
#ifndef RESIL_VERIFY_TRIAL_H
#define RESIL_VERIFY_TRIAL_H

#include "base/buffer.h"
#include "common/process.h"

#include <stdint.h>

// What all runs have in common.
struct trials {
    struct words flags, program;
    const char *input; // a file, or NULL
    char *directory;
    int ranks;
    int spares; // at the levels that use them; 0 for one
    bool has_local_dir;
};

// Makes the directory, in the working one, which every host can reach. It is removed at exit.
void trials_open(struct trials *trials);
void trials_close(struct trials *trials);
// Whether each trial has a value of its own for this flag of `resil run`, given without its dashes.
bool trials_override(const char *flag);

struct trial {
    const char *level;     // NULL for an undisturbed run
    uint64_t every;        // with a level
    const char *kill;      // a flag; with a level, unless it stops
    uint64_t stop_at;      // if not 0, the job is stopped from this iteration on, and started again
    double seconds;        // before it counts as hung; 0 for no limit
    const char *snapshots; // a name for their directory; NULL for none
    const char *snapshots_at;
    bool (*is_enough)(const struct trials *trials); // the job is ended once it says so; or NULL

    int status;
    bool has_hung, was_killed, has_resumed;
    const char *used_level; // the lowest
    uint64_t resumed_at;
    double seconds_taken;
    char *output, *messages;
    struct buffer files; // struct changed_file; only with snapshots
};

void trial_run(const struct trials *trials, struct trial *trial);
// The caller frees it.
char *trial_snapshot_path(const struct trials *trials, const struct trial *trial, int rank,
                          long long iteration);
void trial_free(struct trial *trial);

#endif
