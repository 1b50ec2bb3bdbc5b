// Names of files: absolute ones, and the form in which checkpoints hold them. The caller frees each
// `char *` that is returned.
#ifndef RESIL_STATE_FILES_H
#define RESIL_STATE_FILES_H

#include "base/buffer.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

char *files_absolute_path(const char *path);
// The same for a path that counts from the descriptor `directory`, which may be AT_FDCWD.
char *files_path_at(int directory, const char *path);
// An absolute path with the links of its directory followed, but not its last name.
char *files_entry_path(const char *path);
// With a last link followed too, even to a file that does not exist.
char *files_target_path(const char *path);

// Checkpoints hold paths relative to the job's home, where it was started, so that it can be moved.
void files_set_home(const char *directory);
const char *files_home(void);
// Points into `absolute`.
const char *files_stored_path(const char *absolute);
char *files_real_path(const char *stored);

// The job's directory has been moved or copied from there, and the program may have kept the path.
void files_add_former_home(const char *directory);
// Each with its null.
struct reader files_former_homes(void);
// The former home that the path lies in, or null.
const char *files_former_home_of(const char *absolute);
// Returns the same place in the present home, in `room`, if it has come along; else `absolute`.
const char *files_follow_home(const char *absolute, char room[PATH_MAX]);

bool files_is_below(const char *path, const char *directory);
// Whether it is in /proc, /sys or /dev, whose files the kernel makes up.
bool files_is_of_kernel(const char *absolute);

static inline bool files_are_same(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// A path that leads to an open file, even to one that has no name.
struct descriptor_link {
    char text[48];
};

struct descriptor_link files_link_to(int fd);
// What such a link says, or null.
char *files_read_link(const char *link);
// A name that the open file behind `link` has now, or null if it has none.
char *files_name_behind(const char *link);
// Another hard link of the file that `path` names or once named: beside it, or below the home.
char *files_find_other_name(const char *path, const struct stat *file);

#endif
