// Asks the kernel which pages have been written, by the program or by a system call. That takes
// Linux 6.7. The first write to a page that is watched costs a fault.
#ifndef RESIL_STATE_WRITTEN_PAGES_H
#define RESIL_STATE_WRITTEN_PAGES_H

#include "state/ranges.h"

// Watching cuts a mapping in parts, which the program's mremap would fail on.
bool written_pages_can_watch(const void *address);

// Sets `written` to the pages among the sorted `ranges` that may have changed since they were last
// asked about, and watches them all from now on. Returns false, and watches nothing, if the kernel
// cannot tell or a device may write the process's memory.
bool written_pages_take(const struct buffer *ranges, struct buffer *written);
void written_pages_stop(void);

#endif
