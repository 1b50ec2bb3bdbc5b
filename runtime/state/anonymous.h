// The memory that the program and its libraries get from mmap. It is placed in an area of its own,
// so that another process has room at the same addresses, and is saved like the heap.
#ifndef RESIL_STATE_ANONYMOUS_H
#define RESIL_STATE_ANONYMOUS_H

#include "state/providers.h"

// These are safe in any thread. The first three are as the C library's functions.
void *anonymous_map(void *start, size_t size, int protection, int flags, bool is_of_library);
void *anonymous_remap(struct range old, size_t size, int flags, void *wanted);
int anonymous_unmap(struct range range);
// Sets addresses aside for a mapped file: at `start`, if that is not null and lies in a mapping.
void *anonymous_reserve_for_file(void *start, size_t size);
// Zeroed memory that comes back at its address after a restore, without its contents.
void *anonymous_map_unsaved(size_t size);
// After the kernel has changed it.
void anonymous_note_protection(struct range range, int protection);
bool anonymous_contains(const void *address);

struct anonymous_range {
    struct range range;
    bool is_of_library;
};

// The pages that can be read and may have been written, as of the last survey.
const struct buffer *anonymous_ranges(void);

extern const struct provider anonymous_provider;

#endif
