// The files that the program has open, and its position in each. While set-up is replayed, writes
// go to a stand-in; a restore then puts the real file behind the same descriptor and FILE.
#ifndef RESIL_STATE_FILES_H
#define RESIL_STATE_FILES_H

#include "base/buffer.h"

#include <stdio.h>

// Safe in any thread. `stream` may be null; `flags` are open's.
void files_add(int fd, FILE *stream, const char *path, int flags, bool is_stand_in);
void files_set_stream(int fd, FILE *stream);
void files_remove(int fd);

// Opens what takes the place of `path` in a replay. Returns the descriptor, or -1.
int files_open_stand_in(const char *path, int flags);
// Puts a stand-in behind every file that is open for writing.
void files_stand_in_for_all(void);
// Gives `fd` a number that is the same in every process, clear of those that MPI takes.
int files_renumber(int fd);

// Serial numbers start at 1; 0 and null stand for none.
uint32_t files_serial_of(const void *stream);
void *files_stream_of(uint32_t serial);

// The caller frees it.
char *files_absolute_path(const char *path);

// Checkpoints hold paths relative to the job's home, where it was started, so that it can be moved.
void files_set_home(const char *directory);
const char *files_home(void);
// Points into `absolute`.
const char *files_stored_path(const char *absolute);
// The caller frees it.
char *files_real_path(const char *stored);

// Appends the paths of the files that are open for writing, each with its null.
void files_list_written(struct buffer *paths);

// Notes that this rank uses the files that are open.
void files_touch_all(void);

// Puts the files that are open for both reading and writing into the undo log.
void files_note_rewritable(void);
// The same for one, before it is cut short.
void files_note_all(int fd);

void files_flush(void);
void files_save(struct buffer *image);
// Opens and closes files to match. Unless `replaying`, cuts written files to their saved size.
void files_restore(struct reader saved, bool replaying);

#endif
