// What the functions that stand in for the C library's file calls have in common. In set-up their
// outcomes are logged, and a replay gets those instead of asking the file system.
#ifndef RESIL_LIBC_FILE_CALLS_H
#define RESIL_LIBC_FILE_CALLS_H

#include "base/buffer.h"
#include "base/context.h"
#include "base/map.h"
#include "files/descriptors.h"
#include "files/write_guard.h"
#include "job/job.h"
#include "lifecycle/start.h"
#include "replay/answers.h"
#include "state/modules.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

enum file_effect { LOOKS, CHANGES };

// Returns the module of `caller` if the call is the program's, else null. Before MPI_Init it may
// start MPI, so that the undo log and the set-up log are there.
const struct module *file_call_begin(const void *caller, enum file_effect effect);
// The second half of that, for a call on one of the program's descriptors.
static inline void file_call_prepare(enum file_effect effect) {
    if (!job_has_started())
        start_for_files(effect == CHANGES);
    if (effect == CHANGES)
        guard_write();
}

// While this holds, nothing outside the process may change.
static inline bool file_calls_are_held_back(void) {
    return phase_now() != PHASE_LIVE;
}

// These name a call in the set-up log.
uint64_t file_call_key(const char *call, const char *path);
uint64_t file_call_key_of(const char *call, const struct opening *opening);

// In a replay, gives the logged result and sets errno by it. `rest` may be null.
bool file_call_recall(uint64_t key, long *result, struct reader *rest);
// Returns `result`, and leaves errno alone.
long file_call_remember(uint64_t key, long result, const void *rest, size_t size);
// Returns whether a change must not be made, and then gives its result.
bool file_call_holds_back(uint64_t key, const char *call, long *result);
// What checkpoints of format 1 have logged, by the name of the call alone.
bool file_call_recall_format_1(const char *call, long *result);

// The program may know an earlier process's id, or an earlier home of the job. Returns `path`, or
// its spelling for this process in `room`.
const char *file_call_own_path(const char *path, char room[PATH_MAX]);

// A path that the undo log and the touches can use, for the rest of the block.
struct full_path {
    const char *text;
    char *owned;
};

struct full_path file_call_full_path(int directory, const char *path);
void file_call_free_path(struct full_path *path);
#define FULL_PATH(name, directory, path)                                                           \
    struct full_path name __attribute__((cleanup(file_call_free_path))) =                          \
        file_call_full_path(directory, path)

// The calls themselves, for a caller that is known to be the program.
int program_open(int directory, const char *path, int flags, mode_t mode);
int program_stat(int directory, const char *path, struct stat *status, int flags);
int program_mkdir(const char *path, mode_t mode);
int program_chdir(const char *path);
DIR *program_opendir(int directory, const char *path);
ssize_t program_read(int fd, void *bytes, size_t size, off_t offset);
// Before the kernel reads a part of a file for the program. inputs.h explains the limit.
void program_note_unseen_read(int fd, off_t offset, size_t size, size_t limit);
ssize_t program_write(int fd, const void *bytes, size_t size, off_t offset);
off_t program_seek(int fd, off_t offset, int whence);
int program_pipe(int ends[2], int flags);
FILE *program_fdopen(int fd, const char *mode, pid_t child);
// As waitpid, through any interruption.
int program_await_child(pid_t child);

// The offset of a read or a write that goes by the descriptor's position.
enum { AT_POSITION = -1 };

#endif
