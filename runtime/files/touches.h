// Which files a rank has used since the checkpoint. A rank can go back alone only if no other has
// changed a file that it uses, or used one that it changes. All of this is safe in any thread.
#ifndef RESIL_FILES_TOUCHES_H
#define RESIL_FILES_TOUCHES_H

#include "base/buffer.h"

enum touch {
    TOUCH_READ,
    TOUCH_CHANGE,
    TOUCH_ENTRY, // it appears or goes, which changes the listing of its directory
    TOUCH_LIST,
};

// Until this is called, nothing is noted.
void touches_enable(void);
void touches_note(const char *path, enum touch touch);

// At a checkpoint: forgets them all.
void touches_begin(void);

// Appends the keys of the touches from number `first` on, as uint64_t, and returns the next number.
size_t touches_list(size_t first, struct buffer *keys);
// Takes on touches that another process has listed.
void touches_adopt(struct reader keys);
bool touches_conflict_with(struct reader keys);

#endif
