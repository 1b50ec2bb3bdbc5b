// Takes a checkpoint: meet, vote, settle, save, send, commit.
#ifndef RESIL_CHECKPOINT_CHECKPOINT_H
#define RESIL_CHECKPOINT_CHECKPOINT_H

#include "checkpoint/schedule.h"
#include "replay/routes.h"

// What a checkpoint holds ahead of the image.
struct checkpoint_header {
    struct position position;
    int64_t leg;
};

static inline const struct checkpoint_header *
checkpoint_header_in(const struct buffer *checkpoint) {
    struct reader image = reader_of(checkpoint);
    return READER_TAKE(&image, struct checkpoint_header);
}

static inline struct reader checkpoint_image_in(const struct buffer *checkpoint) {
    struct reader image = reader_of(checkpoint);
    READER_TAKE(&image, struct checkpoint_header);
    return image;
}

// Scans the state at a loop's head. The result lasts until the next call, and its problem says why
// the state cannot be saved, if so.
const struct findings *checkpoint_examine(const struct resil_loop *loop,
                                          const struct buffer *roots);

// Returns false if a process has died, or ranks are to move. What cannot be saved ends the job at
// the first checkpoint; later it costs that checkpoint, with a warning.
bool checkpoint_take(const struct resil_loop *loop, const struct buffer *roots);

// Waits until no file or message is being made from the set-up log.
void checkpoint_await_readers(void);

#endif
