#include "options/record.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define HEADER_PREFIX "header-"

enum { MOST_DIGITS = 20 };

// Not snprintf, which a signal handler may not call.
int record_file_open(const char *prefix, const char *name, uint64_t number, int flags) {
    char path[PATH_MAX], digits[MOST_DIGITS + 1] = "", *first = digits + MOST_DIGITS;
    if (!*prefix || strlen(prefix) + strlen(name) + sizeof digits > sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    stpcpy(stpcpy(stpcpy(path, prefix), name), first);
    return open(path, flags | O_CLOEXEC, 0600);
}

static void read_and_close(int fd, size_t offset, void *bytes, size_t size) {
    memset(bytes, 0, size);
    if (fd < 0)
        return;
    if (pread(fd, bytes, size, (off_t)offset) < 0)
        memset(bytes, 0, size);
    close(fd);
}

// The file is made if need be, or else NFS would remember that it was missing.
void record_file_read(const char *prefix, const char *name, uint64_t number, void *bytes,
                      size_t size) {
    read_and_close(record_file_open(prefix, name, number, O_RDONLY | O_CREAT), 0, bytes, size);
}

bool record_file_write(const char *prefix, const char *name, uint64_t number, size_t offset,
                       const void *bytes, size_t size) {
    int fd = record_file_open(prefix, name, number, O_WRONLY | O_CREAT);
    if (fd < 0)
        return false;
    errno = ENOSPC; // for a short write
    bool is_written = pwrite(fd, bytes, size, (off_t)offset) == (ssize_t)size;
    return close(fd) == 0 && is_written;
}

// The bytes of the header from an offset on that one file holds. It is named by its start.
struct part {
    size_t start, size;
};

static struct part part_at(size_t offset, size_t size) {
    const size_t of_rank_0 = offsetof(struct record_header, has_opened_dir);
    const size_t of_any = offsetof(struct record_header, stop);
    size_t start = offset - offset % sizeof(uint64_t), end = start + sizeof(uint64_t);
    if (offset < of_any) {
        start = offset < of_rank_0 ? 0 : of_rank_0;
        end = offset < of_rank_0 ? of_rank_0 : of_any;
    }
    return (struct part){start, end - offset < size ? end - offset : size};
}

void record_header_read(const char *prefix, size_t offset, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        struct part part = part_at(offset + done, size - done);
        read_and_close(record_file_open(prefix, HEADER_PREFIX, part.start, O_RDONLY),
                       offset + done - part.start, (char *)bytes + done, part.size);
        done += part.size;
    }
}

bool record_header_write(const char *prefix, size_t offset, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        struct part part = part_at(offset + done, size - done);
        if (!record_file_write(prefix, HEADER_PREFIX, part.start, offset + done - part.start,
                               (const char *)bytes + done, part.size))
            return false;
        done += part.size;
    }
    return true;
}

static bool have_events_begun(const char *prefix) {
    uint64_t have;
    record_header_read(prefix, offsetof(struct record_header, has_begun_events), &have,
                       sizeof have);
    return have;
}

// The wait has an end, since the process that is to empty the file may die.
void record_file_begin_events(const char *prefix, const char *events_path) {
    enum { NAPS = 1000, NAP_MILLISECONDS = 5 };
    if (have_events_begun(prefix))
        return;
    int claim = record_file_open(prefix, "emptier-", 0, O_WRONLY | O_CREAT | O_EXCL);
    if (claim >= 0)
        close(claim);
    for (int naps = claim < 0 && errno == EEXIST ? NAPS : 0; naps; naps--) {
        poll(NULL, 0, NAP_MILLISECONDS);
        if (have_events_begun(prefix))
            return;
    }
    int events = open(events_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0666);
    if (events >= 0)
        close(events);
    record_header_write(prefix, offsetof(struct record_header, has_begun_events), &(uint64_t){true},
                        sizeof(uint64_t));
}
