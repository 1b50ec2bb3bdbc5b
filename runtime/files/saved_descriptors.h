// The program's descriptors in an image: each comes back with its file, position, locks and number.
#ifndef RESIL_FILES_SAVED_DESCRIPTORS_H
#define RESIL_FILES_SAVED_DESCRIPTORS_H

#include "base/buffer.h"
#include "base/report.h"

struct saved_descriptor {
    int32_t fd;
    uint32_t opening; // its serial
    uint32_t is_shown;
    uint32_t closes_on_exec;
};

// For a file, a struct saved_file follows, and then its locks after their length.
struct saved_opening {
    uint32_t serial;
    uint32_t kind;
    int32_t flags;
    uint32_t number; // the origin, or the pipe's serial
    int64_t position;
    uint64_t key;
    uint32_t is_entropy;
    uint32_t has_stream;
};

void descriptors_audit(struct problem *problem);
// Appends the descriptors after their length, and then the openings.
void descriptors_save(struct buffer *image);
// Closes them all but the standard numbers, which the restore replaces.
void descriptors_close_all(void);
// Comes before anything else is opened.
void descriptors_reserve_numbers(struct reader saved);
void descriptors_restore(struct reader saved, bool replaying);
// After that: the number of a saved descriptor, which differs only if it was never shown; or -1.
int descriptors_restored_number(int saved_fd);

// Puts the real files in the place of stand-ins, where set-up turns out not to be a replay.
void descriptors_make_real(void);

#endif
