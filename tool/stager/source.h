// Reads the shared file system. Only the coordinator does.
#ifndef RESIL_STAGER_SOURCE_H
#define RESIL_STAGER_SOURCE_H

#include "common/bytes.h"
#include "stage/index.h"

#include <dirent.h>

// Adds the entry to the cache.
void source_fetch(enum subject subject, const char *path);
bool source_is_same(const struct stat *left, const struct stat *right);

// Becomes a struct listing; `{0}` is the empty one.
struct names {
    struct bytes table, texts;
};

// Returns false if the directory is too large or cannot be read.
bool names_read(struct names *names, const char *directory);
// Returns false if there is no room.
bool names_add(struct names *names, const char *name, uint64_t inode, uint8_t type);
// Frees the names. The caller frees the result.
struct bytes names_finish(struct names *names);

#endif
