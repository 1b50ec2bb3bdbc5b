// Finds what has changed in the shared directories, and marks it in the coordinator's index.
#ifndef RESIL_STAGER_INVALIDATION_H
#define RESIL_STAGER_INVALIDATION_H

#include "stage/index.h"

// `on_mark` gets each new one. `on_done` follows the marks that inotify has led to.
void invalidation_start(void (*on_mark)(const struct entry *mark), void (*on_done)(void));

// New marks belong to the round after this one.
extern uint32_t invalidation_round;

// Has inotify report what this host changes in the directory.
void invalidation_watch(const char *directory);
void invalidation_note_write(const char *path);
// Compares all that the index holds with the file system.
void invalidation_sweep(void);

#endif
