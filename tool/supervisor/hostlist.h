// Slurm's short forms of lists.
#ifndef RESIL_SUPERVISOR_HOSTLIST_H
#define RESIL_SUPERVISOR_HOSTLIST_H

#include "common/words.h"

#include <stdbool.h>

// Adds the names that "a[01-03,7],b" stands for. Returns false if the text is not such a list.
bool hostlist_expand(struct words *names, const char *list);

// Item `index` of a list such as "4(x2),3", or 0.
int hostlist_count_at(const char *counts, size_t index);

#endif
