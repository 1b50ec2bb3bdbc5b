// The initial state: what set-up has given the program when it first comes to a loop. Small objects
// are stored as they are, and the rest as digests. docs/internals/format.md has the layout.
#ifndef RESIL_REPLAY_INITIAL_H
#define RESIL_REPLAY_INITIAL_H

#include "replay/portions.h"
#include "state/scan.h"

struct initial_header {
    // When the job's first set-up began and ended, in nanoseconds since 1970.
    int64_t start, end;
    int64_t input_position;
    uint64_t generators; // a hash of the C library's random generators
    uint64_t program;    // one of argv[0]
    uint64_t devices;    // one of the memory on devices
    uint32_t arguments;
    uint16_t has_all_pointers;
    uint16_t is_translated; // from another build
};

// Its bytes follow after their length: none for zeros, or a digest.
struct initial_entry {
    uint64_t key;
    uint64_t size; // of the whole variable or block, or 0 for a pool of blocks
    uint64_t is_digest;
};

struct initial {
    const struct initial_header *header;
    struct reader pointers; // struct fixup
    struct reader entries;
};

// Call it when set-up begins, if the job has --dir.
void initial_start(void);
// `first` is the header of the set-up that this one repeats, or null.
void initial_save(struct buffer *out, const struct buffer *roots, const struct anchors *anchors,
                  const struct initial_header *first);
struct initial initial_open(struct reader saved);
void initial_each_location(struct reader saved, const struct location_visitor *visitor);

// How much of standard input the program has consumed.
int64_t initial_input_position(void);

// Makes a variable that is never set read the same in every run. Call it before the function that
// has the variable.
void initial_clear_stack(void);

#endif
