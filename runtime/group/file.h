// The group file: a line "resil-group 1", a key, and the members.
#ifndef RESIL_GROUP_FILE_H
#define RESIL_GROUP_FILE_H

#include "complaint.h"
#include "core/roster.h"

struct group_file {
    unsigned char key[RESIL_GROUP_KEY_SIZE];
    struct roster members;
};

// `file` starts zeroed, and is the caller's to release even on failure. `path` is for messages.
bool file_parse(FILE *stream, const char *path, struct group_file *file,
                struct complaint complaint);
void file_release(struct group_file *file);

#endif
