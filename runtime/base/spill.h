// Memory for the buffers that may grow as large as the program's state. Each is a mapping of its
// own: in memory while the allowance lasts, and otherwise of a file that has no name. All of this
// is safe in any thread.
#ifndef RESIL_BASE_SPILL_H
#define RESIL_BASE_SPILL_H

#include "base/buffer.h"

// What goes between memory and such a file at once.
enum { SPILL_STEP = 2 << 20 };

enum { SPILL_DIRECTORIES = 4 };

// A file goes to the first directory that has room and is not in memory itself; any may be null.
// A log spills past `log_limit` bytes, whatever the allowance.
void spill_configure(size_t log_limit, const char *const directories[SPILL_DIRECTORIES]);
// Where the last file went, or the next would go.
const char *spill_directory(void);

// For buffer.c. The second returns false, with the buffer unchanged, if there is no room.
bool spill_is_due(const struct buffer *buffer, size_t size);
bool spill_reserve(struct buffer *buffer, size_t size);
void spill_release(const struct buffer *buffer);

// Until it is next extended, only spill_write writes the buffer, so it may move to disk at any
// time. Its address stays.
void spill_seal(struct buffer *buffer);
// Whether the bytes are sealed or on disk.
bool spill_needs_write(const void *bytes);
void spill_write(void *to, const void *from, size_t size);

// Moves sealed buffers to disk until the rest fit. If it `yields`, the allowance is less by what
// the program takes from now on.
void spill_set_allowance(size_t bytes, bool yields);
// The program takes memory, or gives it back.
void spill_note_growth(ptrdiff_t bytes);
// How much more the program has had than now, at most, since the allowance was set.
size_t spill_growth_undone(void);
size_t spill_in_memory(void);
// Whether that is within the allowance.
bool spill_fits(void);

bool spill_is_on_disk(const void *bytes);
// As memcpy. With bytes on disk, it takes none of the process's memory.
void spill_copy(void *to, const void *from, size_t size);
// After bytes that may be on disk have been read or written in place: lets their pages go.
void spill_note_use(const void *bytes, size_t size);

#endif
