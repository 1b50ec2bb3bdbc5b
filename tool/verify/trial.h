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
};

// Makes the directory, in the working one, which every host can reach. It is removed at exit.
void trials_open(struct trials *trials);
void trials_close(struct trials *trials);

struct trial {
    const char *level;     // NULL for an undisturbed run
    uint64_t every;        // with a level
    const char *kill;      // a flag; with a level
    double seconds;        // before it counts as hung; 0 for no limit
    const char *snapshots; // a name for their directory; NULL for none
    const char *snapshots_at;

    int status;
    bool has_hung, was_killed;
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
