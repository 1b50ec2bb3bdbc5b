// Resolves a path as the kernel would, but asks the index about the names in shared directories.
#ifndef RESIL_STAGE_WALK_H
#define RESIL_STAGE_WALK_H

#include "stage/client/client.h"

enum walk_flags {
    WALK_FOLLOW = 1,         // a link in the last name too
    WALK_ONLY_DIRECTORY = 2, // anything else is left to the file system
    WALK_TO_COPY = 4,        // walk_to_copy will follow
};

struct place {
    enum finding finding;       // FOUND, MISSING or DIRECT
    bool has_directory;         // if MISSING: only the last name is
    bool has_met_shared;        // a name in a shared directory
    const struct stat *status;  // if FOUND; the target of a link follows it
    char path[STAGE_PATH_SIZE]; // if FOUND
};

void walk(const char *path, enum walk_flags flags, struct place *place);
// Has the place's copy fetched. Returns false if there is none for that use.
bool walk_to_copy(const struct place *place, enum use use, char copy[COPY_PATH_SIZE]);

// To be called before `path` is made, changed or removed. Keeps errno.
void walk_announce_write(int directory, const char *path);

// Whether the user has named it, or a directory above it, as an input.
bool walk_is_input(const char *path);
// Returns false if it is too long.
bool walk_make_absolute(int directory, const char *path, char absolute[STAGE_PATH_SIZE]);

#endif
