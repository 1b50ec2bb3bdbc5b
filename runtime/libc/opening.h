// The steps before and after a file is opened for the program, by open or by stdio.
#ifndef RESIL_LIBC_OPENING_H
#define RESIL_LIBC_OPENING_H

#include "libc/file_calls.h"

// What the set-up log has of an opened file.
struct open_answer {
    uint64_t key;
    int64_t size;
    uint32_t mode;
    uint32_t block_size;
};

struct open_plan {
    // What to open in fact: the file, or its stand-in.
    int directory;
    const char *path;
    int flags;

    int given_flags;
    const char *given_path;
    struct full_path full;
    const struct module *caller;
    uint64_t key;
    struct open_answer answer; // zero if there is none
    struct opening *same_as;   // for a path such as /dev/stdout
    int stand_in;              // or 0
    bool creates;
    bool is_remembered; // from the last time that the path was opened
    ino_t last_inode;
    struct claims claims;
    uint64_t generation;
    char room[PATH_MAX];
};

enum open_verdict { OPEN_FOR_SYSTEM, OPEN_FOR_PROGRAM, OPEN_FAILS };

// `caller` is what file_call_begin has returned. OPEN_FAILS sets errno.
enum open_verdict opening_prepare(struct open_plan *plan, const struct module *caller,
                                  int directory, const char *path, int flags);
// After OPEN_FOR_PROGRAM. `fd` may be negative; errno stays.
void opening_conclude(struct open_plan *plan, int fd);

static inline enum file_effect opening_effect(int flags) {
    return flags & (O_ACCMODE | O_CREAT | O_TRUNC) ? CHANGES : LOOKS;
}

#endif
