// Moves bytes between files and memory. All of these go on until they are done or fail.
#ifndef RESIL_FILES_COPY_H
#define RESIL_FILES_COPY_H

#include "base/buffer.h"

#include <sys/types.h>

struct file_place {
    int fd; // NO_FILE where the bytes are only to be summed
    off_t at;
};

enum { NO_FILE = -1 };

bool copy_to_file(struct file_place to, const void *bytes, size_t size);
// Returns how many bytes there were, or -1.
ssize_t copy_from_file(struct file_place from, void *bytes, size_t size);
// The same from file to file. Adds the bytes to `checksum`, in pieces of a fixed size.
int64_t copy_between_files(struct file_place from, struct file_place to, uint64_t size,
                           uint64_t *checksum);
// Appends all of a small file, and leaves a null after it.
bool copy_whole_file(const char *path, struct buffer *text);

#endif
