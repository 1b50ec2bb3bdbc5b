// The files that the job keeps coming back to: logs that it appends to, and files that it rewrites.
// It may have none of them open at a checkpoint, yet they must stay as they are while it is down.
#ifndef RESIL_FILES_ONGOING_H
#define RESIL_FILES_ONGOING_H

#include <stdbool.h>

// Safe in any thread. Only the latest 64 are remembered.
void ongoing_add(const char *path, bool is_appended_to);
// After a checkpoint: claims those that exist.
void ongoing_claim(void);

#endif
