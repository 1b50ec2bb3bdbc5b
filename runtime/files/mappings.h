// The files that the program has mapped. Nothing shows a write through a shared mapping, so all
// that it covers goes into the undo log after each checkpoint.
#ifndef RESIL_FILES_MAPPINGS_H
#define RESIL_FILES_MAPPINGS_H

#include "base/report.h"
#include "files/descriptors.h"
#include "state/location.h"

// These are safe in any thread. The arguments are those of mmap, and `fd` is the program's.
void mappings_add(struct range range, int protection, int flags, int fd, off_t offset);
// Returns whether the range began in a mapped file.
bool mappings_move(struct range from, struct range to);
void mappings_remove(struct range range);
void mappings_protect(struct range range, int protection);

// Gives nowhere for an address in none.
struct location mappings_location_of(const void *address);
char *mappings_address(struct location location);

// After a checkpoint.
void mappings_note_use(void);
// Visits a descriptor of each mapped file, and whether the program can change it that way.
void mappings_each_file(void (*visit)(int fd, bool is_written, void *argument), void *argument);

struct shared_view {
    struct range range;
    off_t offset;
    uint32_t serial;
    int handle; // O_PATH
    bool is_stand_in;
};

// Visits the shared mappings that can be read, one thread at a time.
void mappings_each_shared(void (*visit)(const struct shared_view *view, void *argument),
                          void *argument);

void mappings_audit(struct problem *problem);
void mappings_save(struct buffer *image);
void mappings_restore(struct reader saved, bool replaying);

#endif
