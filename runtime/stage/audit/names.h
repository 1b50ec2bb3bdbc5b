// Gives a library that was loaded from the cache the name and the $ORIGIN of its original, which
// `dladdr`, `dlerror`, `dlinfo` and debuggers then see.
#ifndef RESIL_STAGE_NAMES_H
#define RESIL_STAGE_NAMES_H

#include <link.h>

// Returns a path to `copy` that leaves room for the names of `original`, which is about to load.
const char *names_prepare(const char *original, const char *copy);
// Replaces a leading $ORIGIN, as the loader would after the audit.
const char *names_expand(struct link_map *caller, const char *path);
void names_restore(struct link_map *library);
void names_restore_program(struct link_map *program);

#endif
