// File names, and where Resil's other parts are. The caller frees every `char *` that is returned.
#ifndef RESIL_TOOL_PATHS_H
#define RESIL_TOOL_PATHS_H

#include <stdbool.h>

const char *path_base(const char *path);

// The suffix with its dot, or "".
const char *path_suffix(const char *path);
char *path_with_suffix(const char *path, const char *suffix);
char *path_absolute(const char *path);

bool path_is_regular_file(const char *path);
bool path_same_file(const char *left, const char *right);
void path_remove_tree(const char *path);
// For each file that matches and that no process has locked, removes the directory that holds it,
// if that is this user's and has not changed for a minute.
void path_remove_abandoned(const char *pattern);

// Whether `name` can be executed, by itself if it has a slash and else through PATH.
bool path_names_program(const char *name);
// The file that would be executed, or NULL.
char *path_find_program(const char *name);
// The same as mpirun does it, which looks in the current directory as well as on PATH.
char *path_find_launched(const char *name);
bool path_can_be_launched(const char *name);

// `relative` under the prefix that holds this program's bin/: a build tree or an installation.
char *path_in_installation(const char *relative);

#endif
