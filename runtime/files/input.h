// Standard input, kept as it is read so that it can be read again. The launcher feeds it to the
// first holder of a rank only; a replacement has what was handed on at the last checkpoint.
#ifndef RESIL_FILES_INPUT_H
#define RESIL_FILES_INPUT_H

#include "base/buffer.h"

#include <sys/types.h>

ssize_t input_read(void *bytes, size_t size);
off_t input_seek(off_t offset, int whence);

struct input_part {
    struct reader bytes;
    bool is_last;
};

// Returns all the input from byte `from` on. If the program has read any, it first takes in what is
// waiting, up to `limit` bytes in all.
struct input_part input_collect(size_t from, size_t limit);
// For a resume: whether this launch's input begins with what the job has read, or is empty.
bool input_is_same(struct reader saved);
// On a replacement: forgets this process's input, which is not the rank's.
void input_inherit(void);
// Takes on a part that another process has read.
void input_put(size_t offset, struct input_part part);

#endif
