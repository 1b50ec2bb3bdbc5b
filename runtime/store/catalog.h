// A directory of checkpoints. Each is a folder of node files, whose name tells its number and its
// standing; so a rename commits it. The program may keep its own files there, under any name.
#ifndef RESIL_STORE_CATALOG_H
#define RESIL_STORE_CATALOG_H

#include "base/buffer.h"

#include <limits.h>

enum standing {
    COMMITTED,
    LENDER, // too old to resume from, but later ones use its unchanged chunks
    ASIDE,  // damaged, failing, or newer than the one that the job went back to
    PARTIAL,
    REMOVED, // is being deleted
    STANDINGS
};

struct listing {
    uint64_t number;
    enum standing standing;
};

// Room for any directory that can be opened, and the names below it.
struct path_text {
    char text[PATH_MAX + 128];
};

// Where the program has one of Resil's names, Resil adds this to its own.
#define SECOND_NAME_SUFFIX ".resil"

// Where Resil's file or folder `name` is, or is to be made.
struct path_text catalog_own_path(const char *directory, const char *name,
                                  bool (*is_own)(const char *path));
// For `is_own`. The magic has 8 bytes.
bool catalog_begins_with(const char *path, const char *magic);
// These return whether they have freed the name. The first does so only if it is a checkpoint's.
bool catalog_give_way(const char *path);
bool catalog_take_second_name(const char *path);
bool catalog_is_name(const char *name);

// NFS remembers which names a directory has and lacks, until the directory is opened. If it seems
// to be missing itself, this opens those above it too.
void catalog_refresh(const char *directory);

struct path_text catalog_path(const char *directory, struct listing listing);
struct path_text catalog_node_path(const char *directory, struct listing listing, uint32_t node);

bool catalog_has(const char *directory, struct listing listing);

struct catalog_file {
    int fd;
    uint64_t size;
    struct path_text path;
};

// Opens a node file for reading, whatever its standing. Sets the path also on failure, with errno.
bool catalog_open(const char *directory, uint64_t number, uint32_t node, struct catalog_file *file);

// Fills `listings`, newest first.
void catalog_list(const char *directory, struct buffer *listings);

// These return 0 or an errno. What they make is private to its owner.
int catalog_make_directory(const char *path);
int catalog_create(const char *directory, struct listing listing);
int catalog_move(const char *directory, struct listing listing, enum standing to);
// Writes a small file in the directory, whole or not at all.
int catalog_replace_file(const char *directory, const char *path, struct reader bytes);

// For a file or a directory.
int catalog_sync(const char *path);

// Removes the files whose names are `prefix` and a number, and then the folder if it is empty.
void catalog_remove_folder(const char *path, const char *prefix);
void catalog_remove(const char *directory, struct listing listing);
// Removes all checkpoints, and nothing else.
void catalog_clear(const char *directory);

// Keeps the newest `keep` checkpoints, and what they borrow from. Returns the oldest one's number.
uint64_t catalog_prune(const char *directory, int keep);

// Before the program makes something with the name of a checkpoint. From then on new checkpoints
// get their second names, so that none takes a name which the program has just found free.
void catalog_share_names(const char *directory);

#endif
