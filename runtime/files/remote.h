// Looks into another process, which is stopped in a system call.
#ifndef RESIL_FILES_REMOTE_H
#define RESIL_FILES_REMOTE_H

#include "base/buffer.h"
#include "state/files.h"

#include <sys/types.h>

// These return false if the process has ended or the address is bad. They end the job if the system
// forbids the look.
bool remote_read(pid_t pid, uint64_t address, void *bytes, size_t size);
// Appends a string with its null.
bool remote_read_text(pid_t pid, uint64_t address, struct buffer *text);

// To an open file of it, or with AT_FDCWD, to its working directory.
struct descriptor_link remote_link_to(pid_t pid, int fd);
// Its `path` as this process must spell it, or null. The caller frees it.
char *remote_path(pid_t pid, int directory, const char *path);

struct remote_position {
    off_t offset;
    int flags;
};

struct remote_position remote_position_of(pid_t pid, int fd);

mode_t remote_umask_of(pid_t pid);

// 0, 1 or 2 if it is a stream that the launcher has given to this process, else -1. Where two are
// the same, `preferred` wins.
int remote_standard_origin(const struct stat *file, int preferred);

#endif
