// What the runtime writes among a process's standard output, so that `resil run` can tell which
// lines a rollback repeats. A marker has a fixed size and ends with a newline. It may follow an
// unfinished line, which then goes on after it.
#ifndef RESIL_MARKERS_H
#define RESIL_MARKERS_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Holds the job's random token, which begins every marker. Without it none are written.
#define MARKER_VARIABLE "RESIL_OUTPUT_TOKEN"

enum marker_kind {
    MARKER_START = 'S',  // main begins here, which is the mark of epoch 0
    MARKER_MARK = 'M',   // `rank` has saved checkpoint `epoch`
    MARKER_FREE = 'F',   // the lines that follow belong to no rank, and are never repeated
    MARKER_RESUME = 'R', // the lines that follow go on from `rank`'s mark of `epoch`
    // For these two, `epoch` is the number of a checkpoint in --dir.
    MARKER_FILED = 'D',  // `rank` is writing it
    MARKER_LOADED = 'L', // `rank` has read it, and its mark becomes that of epoch 1
};

struct marker {
    enum marker_kind kind;
    uint32_t rank;
    uint64_t epoch;
};

// The token, the kind, the rank and the epoch in hexadecimal, and a newline.
enum {
    MARKER_TOKEN_SIZE = 32,
    MARKER_RANK_AT = MARKER_TOKEN_SIZE + 2,
    MARKER_EPOCH_AT = MARKER_RANK_AT + 9,
    MARKER_SIZE = MARKER_EPOCH_AT + 17,
};

static inline void marker_format(char text[MARKER_SIZE + 1], const char *token,
                                 struct marker marker) {
    snprintf(text, MARKER_SIZE + 1, "%.*s%c %08" PRIx32 " %016" PRIx64 "\n", MARKER_TOKEN_SIZE,
             token, (char)marker.kind, marker.rank, marker.epoch);
}

// Whether the line, whose last byte is a newline, ends with a marker.
static inline bool marker_ends_line(const char *line, size_t size, const char *token,
                                    struct marker *marker) {
    if (size < MARKER_SIZE || memcmp(line + size - MARKER_SIZE, token, MARKER_TOKEN_SIZE) != 0)
        return false;
    char text[MARKER_SIZE + 1] = "", expected[MARKER_SIZE + 1];
    memcpy(text, line + size - MARKER_SIZE, MARKER_SIZE);
    *marker = (struct marker){(enum marker_kind)text[MARKER_TOKEN_SIZE],
                              (uint32_t)strtoul(text + MARKER_RANK_AT, NULL, 16),
                              strtoull(text + MARKER_EPOCH_AT, NULL, 16)};
    marker_format(expected, token, *marker);
    return memcmp(text, expected, MARKER_SIZE) == 0;
}

#endif
