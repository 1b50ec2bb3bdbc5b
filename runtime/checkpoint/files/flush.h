// Takes checkpoints from memory to files: to --dir, and first to --local-dir if there is one. All
// ranks take part in the functions that return bool, which give false if a process has died.
#ifndef RESIL_CHECKPOINT_FILES_FLUSH_H
#define RESIL_CHECKPOINT_FILES_FLUSH_H

#include "store/archive.h"
#include "store/cache.h"

// Numbers of checkpoints in files. A repair takes the greatest of each that any rank has.
struct flush_count {
    uint64_t current; // the last that was begun or resumed from
    uint64_t highest; // that has ever been in the directories
    uint64_t flushed; // the last that was begun in --dir
};

extern struct flush_count flush_count;

bool flush_is_possible(void);
bool flush_needs_held_copy(void);
// Whether the nodes' files lie in memory, and take the place of images.
bool flush_holds_state_once(void);
// This rank's share of those.
size_t flush_bytes_in_memory(void);
// If they no longer fit: removes them, and goes on with --dir alone.
bool flush_leave_nodes(void);

// Before the image is saved: waits until the last checkpoint is in its files. A flush that is still
// under way is left to itself, unless this is the job's last checkpoint.
bool flush_make_room(bool is_last);
// Between the sending and the commit; `held` may be null.
bool flush_prepare(const struct copy *own, const struct copy *held, uint64_t iteration);
// After the commit.
void flush_start(void);

// Before an image is overwritten: if it is still being written, takes its memory away or waits.
void flush_let_go(struct copy *copy);
// Before a log or a cache is changed.
void flush_await(const struct buffer *bytes);

// Waits for all writes. `newest` gets the last checkpoint that is whole in --dir, or 0.
bool flush_finish(uint64_t *newest);
// How long a write takes.
double flush_seconds(void);

// After a resume from --dir: lets the next checkpoint borrow from the one that was read.
void flush_build_on(uint64_t number, struct buffer *index);
// Once the state has been restored from a file: frees the images, if nothing will need them.
void flush_discard_images(void);
// Before a repair, and after it.
void flush_interrupt(void);
void flush_rejoin(struct flush_count other);

#endif
