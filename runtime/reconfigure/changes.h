// Where the state that set-up has just made differs from a stored initial state, and whether a
// checkpoint can take the new values.
#ifndef RESIL_RECONFIGURE_CHANGES_H
#define RESIL_RECONFIGURE_CHANGES_H

#include "replay/initial.h"

struct changes {
    bool is_rebuilt; // so reals may differ by their rounding
    bool are_wanted; // else the first that matters is a problem
    struct problem problem;
    struct buffer list; // lines for the user, each ended by a null

    // These two serve a mere rebuild, for which they are no change.
    bool is_renamed; // so texts may differ by the program's name
    bool has_moved_blocks;

    struct map stored;
    struct buffer found, patches;
    // Ranges that other ranks write when they like: those of pending requests, and windows.
    struct buffer awaited, exposed;
};

// While the state is as set-up has made it. Returns whether there is anything to judge.
bool changes_find(struct changes *changes, struct initial initial, const struct buffer *roots,
                  const struct anchors *anchors);
// While the state is the checkpoint's.
void changes_judge(struct changes *changes);
// After any later restore of that checkpoint.
void changes_apply(const struct changes *changes);
void changes_release(struct changes *changes);

#endif
