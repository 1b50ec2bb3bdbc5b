// Tells which of a rank's lines have been shown before. Each line that was shown after a checkpoint
// cancels at most one line of the same text among those that are printed again from there.
#ifndef RESIL_SUPERVISOR_REPEATS_H
#define RESIL_SUPERVISOR_REPEATS_H

#include "common/bytes.h"

#include <stdbool.h>
#include <stdint.h>

// The lines of one rank that were shown, numbered from 0. Only the last `limit` are remembered.
struct shown_lines {
    uint64_t *hashes;
    uint64_t count;
    uint64_t limit;
};

// How far one pass through the rank's output has come. All zeros is the start.
struct repeats {
    struct bytes pending; // ascending ranges of shown lines that this pass has yet to repeat
    uint64_t known;       // shown lines from here on are pending too
    uint64_t expected;    // follows the last line that was repeated
    uint64_t unmatched;   // lines that were new while others were pending
};

enum line_kind {
    LINE_REPEATED,
    LINE_NEW,
    LINE_DIFFERENT, // new, where a repeated one was due
};

// A line that is not a repeat counts as shown from here on.
enum line_kind repeats_take(struct repeats *repeats, struct shown_lines *shown,
                            const struct bytes *line);
bool repeats_are_pending(const struct repeats *repeats, const struct shown_lines *shown);
// The lines that are pending will not come again.
void repeats_end(struct repeats *repeats);
void repeats_assign(struct repeats *to, const struct repeats *from);

#endif
