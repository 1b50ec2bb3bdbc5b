#include "operations.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

enum { FIRST_CHOSEN_NUMBER = 300 };

static int descriptors[ALL_SLOTS] = {-1, -1, -1, -1, -1, -1, -1, -1};

static void put(int slot, int descriptor) {
    if (NOTE_SUCCESS(descriptor) < 0)
        return;
    if (descriptors[index_of(slot)] != descriptor)
        op_close(slot);
    descriptors[index_of(slot)] = descriptor;
}

// An empty slot is filled, or most operations would only fail.
int descriptor_in(int slot) {
    static const char *const names[SLOTS] = {"a", "b", "small", "large"};
    if (descriptors[index_of(slot)] < 0)
        op_open(slot, names[slot], rank < 0 ? O_RDONLY : O_RDWR | O_CREAT, 0644);
    return descriptors[index_of(slot)];
}

void op_open(int slot, const char *name, int flags, int mode) {
    put(slot, flags & O_CREAT ? open(path_of(name), flags, mode) : open(path_of(name), flags));
}

void op_openat(int slot, int directory, const char *name, int flags, int mode) {
    struct stat status;
    if (fstat(descriptors[index_of(directory)], &status) || !S_ISDIR(status.st_mode))
        op_open(directory, ".", O_RDONLY | O_DIRECTORY, 0);
    int base = descriptors[index_of(directory)];
    put(slot, flags & O_CREAT ? openat(base, name, flags, mode) : openat(base, name, flags));
}

void op_creat(int slot, const char *name, int mode) {
    put(slot, creat(path_of(name), mode));
}

void op_open_nameless(int slot, int how) {
    if (how == 0) {
        put(slot, memfd_create("scratch", 0));
    } else if (how == 1) {
        put(slot, open(job_path("shared"), O_TMPFILE | O_RDWR, 0640));
    } else {
        char path[LONGEST_PATH];
        snprintf(path, sizeof path, "%s", job_path("shared/XXXXXX"));
        put(slot, how == 2 ? mkstemp(path) : mkostemp(path, O_APPEND));
        NOTE(unlink(path));
    }
}

void op_close(int slot) {
    if (descriptors[index_of(slot)] >= 0)
        NOTE(close(descriptors[index_of(slot)]));
    descriptors[index_of(slot)] = -1;
}

void op_read(int slot, int how, int count, int offset) {
    char bytes[LONGEST_TEXT];
    struct iovec parts[] = {{bytes, count / 2}, {bytes + count / 2, count - count / 2}};
    int file = descriptor_in(slot);
    long got = NOTE(how == 0   ? read(file, bytes, count)
                    : how == 1 ? pread(file, bytes, count, offset)
                    : how == 2 ? readv(file, parts, 2)
                               : preadv(file, parts, 2, offset));
    NOTE_BYTES(bytes, got);
}

void op_write(int slot, int how, int count, int offset) {
    int file = descriptor_in(slot);
    char *bytes = (char *)text(count);
    struct iovec parts[] = {{bytes + count / 2, count - count / 2}, {bytes, count / 2}};
    NOTE(how == 0   ? write(file, bytes, count)
         : how == 1 ? pwrite(file, bytes, count, offset)
         : how == 2 ? writev(file, parts, 2)
         : how == 3 ? pwritev(file, parts, 2, offset)
                    : dprintf(file, "%d %s\n", step, bytes));
}

static int is_regular(int file) {
    struct stat status;
    return fstat(file, &status) == 0 && S_ISREG(status.st_mode);
}

void op_lseek(int slot, int offset, int whence) {
    if (is_regular(descriptor_in(slot)))
        NOTE(lseek(descriptor_in(slot), offset, whence));
}

void op_resize(int slot, int how, int size) {
    int file = descriptor_in(slot);
    NOTE(how <= 1   ? ftruncate(file, size)
         : how == 2 ? posix_fallocate(file, size, 100)
         : how == 3 ? fallocate(file, 0, size, 5000)
                    : fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, size, 5000));
}

void op_copy(int slot, int source, int how, int count) {
    int to = descriptor_in(slot), from = descriptor_in(source);
    struct stat first, second;
    if (fstat(to, &first) || fstat(from, &second))
        return;
    if (first.st_dev == second.st_dev && first.st_ino == second.st_ino)
        return;
    off_t offset = 3;
    off64_t from_offset = 5, to_offset = 40;
    NOTE(how == 0   ? sendfile(to, from, NULL, count)
         : how == 1 ? sendfile(to, from, &offset, count)
         : how == 2 ? copy_file_range(from, NULL, to, NULL, count, 0)
                    : copy_file_range(from, &from_offset, to, &to_offset, count, 0));
}

void op_dup(int slot, int source, int how) {
    int from = descriptor_in(source);
    put(slot, how == 0   ? dup(from)
              : how == 1 ? dup2(from, descriptor_in(slot))
              : how == 2 ? dup3(from, descriptor_in(slot), O_CLOEXEC)
              : how == 3 ? dup2(from, FIRST_CHOSEN_NUMBER + index_of(slot))
              : how == 4 ? fcntl(from, F_DUPFD, 100)
                         : fcntl(from, F_DUPFD_CLOEXEC, 0));
}

void op_fcntl(int slot, int how) {
    int file = descriptor_in(slot), flags = fcntl(file, F_GETFL);
    NOTE(flags & (O_ACCMODE | O_APPEND | O_NONBLOCK | O_SYNC | O_PATH));
    int closes = NOTE(fcntl(file, F_GETFD));
    if (how == 0)
        NOTE(fcntl(file, F_SETFL, flags ^ O_APPEND));
    if (how == 1)
        NOTE(fcntl(file, F_SETFD, closes ^ FD_CLOEXEC));
}

void op_fstat(int slot) {
    struct stat status;
    note_status(fstat(descriptor_in(slot), &status), &status);
    op_lseek(slot, 0, SEEK_CUR);
}

void op_fchmod(int slot, int mode) {
    NOTE(fchmod(descriptor_in(slot), mode));
}

// This is how a file from O_TMPFILE gets a name.
void op_link_descriptor(int slot, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor_in(slot));
    NOTE(linkat(AT_FDCWD, path, AT_FDCWD, path_of(name), AT_SYMLINK_FOLLOW));
}

// Both ends close together: children inherit them, so the time of an end of file would vary.
void op_pipe(int slot, int how, int count) {
    static int pipes[ALL_SLOTS][2];
    int *ends = pipes[index_of(slot)], waiting = 0;
    char bytes[LONGEST_TEXT];
    if (!ends[1])
        NOTE(count % 2 ? pipe(ends) : pipe2(ends, O_NONBLOCK | O_CLOEXEC));
    NOTE(ioctl(ends[0], FIONREAD, &waiting));
    NOTE(waiting);
    if (how < 4 && waiting < 3000) {
        NOTE(write(ends[1], text(count), count));
    } else if (how < 7 && waiting) {
        NOTE_BYTES(bytes, NOTE(read(ends[0], bytes, count)));
    } else if (how == 7) {
        NOTE(close(ends[0]));
        NOTE(close(ends[1]));
        ends[1] = 0;
    }
}

// The same line from each process is all that can be written before ranks are known.
void op_greet(void) {
    int log = NOTE_SUCCESS(open("shared/started", O_WRONLY | O_CREAT | O_APPEND, 0644));
    NOTE(write(log, "started\n", 8));
    NOTE(close(log));
}
