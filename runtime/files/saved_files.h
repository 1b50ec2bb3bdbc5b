// How an image refers to the file behind a descriptor or a mapping: by its name, or if it has none,
// by its contents.
#ifndef RESIL_FILES_SAVED_FILES_H
#define RESIL_FILES_SAVED_FILES_H

#include "files/descriptors.h"

#include "base/buffer.h"

// Its stored path and its contents follow, each after a length.
struct saved_file {
    uint32_t mode;
    uint8_t is_nameless;
    uint8_t has_contents; // here, or with an earlier entry of the same identity
    uint8_t may_be_missing;
    uint8_t must_have_size;
    uint64_t size;
    uint64_t identity;
};

// `fd` may be an O_PATH descriptor. `stands_for` is as in struct opening.
void saved_file_put(struct buffer *image, int fd, const char *stands_for, bool is_temporary);

struct reopened {
    int fd; // closes on exec
    mode_t mode;
    char *stands_for;
    bool is_nameless;
    bool is_temporary;
};

// While `replaying`, a file with a name gets a stand-in. Ends the job if it cannot be opened.
struct reopened saved_file_open(struct reader *saved, int flags, bool replaying);
// After each save and each restore.
void saved_files_end(void);

// A file in memory with that size, open for reading and writing, or -1.
int stand_in_create(off_t size);
void stand_in_resize(int fd, off_t size);
// Opens the file behind `fd` anew, with open's `flags` less those that concern its name.
int saved_files_open_again(int fd, int flags);
int saved_files_lasting_flags(int flags);

#endif
