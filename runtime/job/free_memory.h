// How much more memory this process and its neighbours can take before the kernel kills one.
#ifndef RESIL_JOB_FREE_MEMORY_H
#define RESIL_JOB_FREE_MEMORY_H

#include <stddef.h>

// The least that the node and any of the process's cgroups have left, with the cache of files
// counted as free. `root` holds proc/ and sys/. SIZE_MAX if none of them tells.
size_t free_memory(const char *root);
// What this process has in memory, with no file behind it.
size_t anonymous_memory(void);

#endif
