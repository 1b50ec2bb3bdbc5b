// Standard input, kept as it is read so that it can be read again. The launcher feeds it to the
// first holder of a rank only; a replacement has what was handed on at the last checkpoint.
#ifndef RESIL_STATE_INPUT_H
#define RESIL_STATE_INPUT_H

#include "base/buffer.h"

#include <sys/types.h>

// Puts a stream that reads through this module in the place of `stdin`.
void input_start(void);
// Goes back to the real stream, for a program that puts another file there. Returns that stream.
void *input_stop(void);
bool input_is_stream(const void *stream);
bool input_is_active(void);

ssize_t input_read(void *bytes, size_t size);

int64_t input_position(void);
void input_set_position(int64_t position);

struct input_part {
    struct reader bytes;
    bool is_last;
};

// Returns all the input from byte `from` on. If the program has read any, it first takes in what is
// waiting, up to `limit` bytes in all.
struct input_part input_collect(size_t from, size_t limit);
// On a replacement: forgets this process's input, which is not the rank's.
void input_inherit(void);
// Takes on a part that another process has read.
void input_put(size_t offset, struct input_part part);

#endif
