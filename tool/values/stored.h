// The checkpoints in a directory. Nothing here writes, so a job may be running there.
#ifndef RESIL_VALUES_STORED_H
#define RESIL_VALUES_STORED_H

#include "store/archive.h"
#include "values/view.h"

struct stored {
    const char *directory;
    struct buffer numbers; // of the committed ones, the newest first
};

// Ends the program if there are none.
struct stored stored_open(const char *directory);
// `name` is as for --resume-from, or NULL for the newest. Ends the program if there is none such.
uint64_t stored_find(const struct stored *stored, const char *name);
// 0 if there is none.
uint64_t stored_before(const struct stored *stored, uint64_t number);

struct stored_facts {
    struct archive_header header;
    uint64_t size, written;
    struct problem problem;
};

// With `reads_all`, every byte is checked against its checksum.
struct stored_facts stored_examine(const struct stored *stored, uint64_t number, bool reads_all);
// Ends the program if that rank's record cannot be read.
void stored_view(const struct stored *stored, uint64_t number, int rank, struct view *view);

#endif
