#include "files/saved_files.h"

#include "base/context.h"
#include "base/map.h"
#include "base/report.h"
#include "files/copy.h"
#include "files/undo.h"
#include "state/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// By identity: the files whose contents have been saved, or a descriptor of each that was restored.
static struct map with_contents = MAP_OF(int);

void stand_in_resize(int fd, off_t size) {
    IN_RUNTIME;
    if (truncate(files_link_to(fd).text, size) != 0)
        report_fatal("cannot give the stand-in of a file its size: %s; raise `ulimit -f`",
                     strerror(errno));
}

int stand_in_create(off_t size) {
    int fd = memfd_create("resil-stand-in", MFD_CLOEXEC);
    if (fd < 0)
        report_fatal("cannot make a stand-in for a file: %s; raise `ulimit -n`", strerror(errno));
    stand_in_resize(fd, size);
    return fd;
}

int saved_files_lasting_flags(int flags) {
    return flags & (O_ACCMODE | O_APPEND | O_NONBLOCK | O_SYNC | O_PATH | O_NOATIME | O_CLOEXEC);
}

int saved_files_open_again(int fd, int flags) {
    return open(files_link_to(fd).text, saved_files_lasting_flags(flags) | O_CLOEXEC);
}

static void put_contents(struct buffer *image, int fd, const struct saved_file *entry) {
    bool is_first = false;
    if (entry->has_contents)
        *(int *)map_insert(&with_contents, entry->identity, &is_first) = -1;
    size_t size = is_first ? entry->size : 0;
    char *bytes = buffer_extend_sized(image, size);
    // Closing another descriptor of the file would drop its locks.
    if (!size || copy_from_file((struct file_place){fd, 0}, bytes, size) == (ssize_t)size)
        return;
    int readable = saved_files_open_again(fd, O_RDONLY);
    if (copy_from_file((struct file_place){readable, 0}, bytes, size) != (ssize_t)size)
        memset(bytes, 0, size); // the program cannot read it either
    close(readable);
}

// Another process finds its own.
static void put_name(struct buffer *image, const char *name) {
    char own[32];
    snprintf(own, sizeof own, "/proc/%d", (int)getpid());
    size_t start = buffer_begin_sized(image);
    if (files_is_below(name, own))
        buffer_print(image, "/proc/self%s", name + strlen(own));
    else
        buffer_print(image, "%s", files_stored_path(name));
    BUFFER_PUSH(image, char, '\0');
    buffer_end_sized(image, start);
}

void saved_file_put(struct buffer *image, int fd, const char *stands_for, bool is_temporary) {
    struct descriptor_link link = files_link_to(fd);
    struct stat status = {0};
    stat(link.text, &status);
    char *name = stands_for ? strdup(stands_for) : files_name_behind(link.text);
    char *last_name = name ? NULL : files_read_link(link.text);
    // Another node has its own temporary directory.
    bool is_local = name && is_temporary && !stands_for && !files_is_below(name, files_home());
    struct saved_file entry = {.mode = status.st_mode,
                               .is_nameless = !name,
                               .has_contents = (!name || is_local) && S_ISREG(status.st_mode),
                               .may_be_missing = stands_for != NULL,
                               .must_have_size =
                                   undo_is_active() && name && !files_is_of_kernel(name),
                               .size = (uint64_t)status.st_size,
                               .identity = hash_mix(hash_mix(0, status.st_dev), status.st_ino) | 1};
    buffer_append(image, &entry, sizeof entry);
    put_name(image, name ? name : last_name ? last_name : "/");
    put_contents(image, fd, &entry);
    free(last_name);
    free(name);
}

static int make_nameless_directory(void) {
    char path[] = P_tmpdir "/resil-removed-XXXXXX";
    int fd = mkdtemp(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    rmdir(path);
    return fd;
}

// On the disk where it was, if this node has that. Only one from O_TMPFILE can be given a name.
static int make_nameless_file(char *last_name, int flags) {
    *strrchr(last_name, '/') = '\0';
    int exclusive = (flags & O_TMPFILE) == O_TMPFILE ? flags & O_EXCL : O_EXCL;
    int fd = *last_name ? open(last_name, O_TMPFILE | O_RDWR | O_CLOEXEC | exclusive, 0600) : -1;
    return fd >= 0 ? fd : memfd_create("resil-nameless", MFD_CLOEXEC);
}

static int restore_contents(const struct saved_file *entry, char *path, struct reader contents,
                            int flags) {
    bool is_first;
    int *fd = map_insert(&with_contents, entry->identity, &is_first);
    if (!is_first)
        return *fd;
    *fd = entry->is_nameless
              ? make_nameless_file(path, flags)
              : open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (*fd < 0 || !copy_to_file((struct file_place){*fd, 0}, contents.at, contents.left))
        report_fatal(
            "cannot bring back the %zu bytes of a temporary file in %s: %s; make room there",
            contents.left, path, strerror(errno));
    return *fd;
}

// A file may have been made, or made read-only, after it was opened for writing.
static int open_by_name(const struct saved_file *entry, const char *path, int flags) {
    flags = saved_files_lasting_flags(flags) | O_CLOEXEC | (S_ISLNK(entry->mode) ? O_NOFOLLOW : 0) |
            (flags & O_DIRECT) | (entry->may_be_missing && (flags & O_ACCMODE) ? O_CREAT : 0);
    int fd = open(path, flags, 0666);
    if (fd >= 0 || errno != EACCES || chmod(path, entry->mode | S_IRUSR | S_IWUSR) != 0)
        return fd;
    fd = open(path, flags, 0666);
    chmod(path, entry->mode);
    return fd;
}

static int open_stand_in(const struct saved_file *entry, int flags) {
    int stand_in = stand_in_create((off_t)entry->size),
        fd = saved_files_open_again(stand_in, flags);
    close(stand_in);
    return fd;
}

static void check_size(const struct saved_file *entry, const char *path, int fd) {
    struct stat status;
    if (fd >= 0 && entry->must_have_size && S_ISREG(entry->mode) && fstat(fd, &status) == 0 &&
        (uint64_t)status.st_size < entry->size)
        report_fatal(
            "%s has %lld bytes, and had %llu at the checkpoint; put the file back, or start "
            "over with --fresh",
            path, (long long)status.st_size, (unsigned long long)entry->size);
}

struct reopened saved_file_open(struct reader *saved, int flags, bool replaying) {
    const struct saved_file *entry = READER_TAKE(saved, struct saved_file);
    char *path = files_real_path(reader_take_sized(saved).at);
    struct reader contents = reader_take_sized(saved);
    struct reopened file = {.fd = -1,
                            .mode = entry->mode,
                            .is_nameless = entry->is_nameless,
                            .is_temporary = entry->has_contents};
    if (entry->has_contents && (entry->is_nameless || !replaying)) {
        file.fd = saved_files_open_again(restore_contents(entry, path, contents, flags), flags);
        fchmod(file.fd, entry->mode | S_IRUSR | S_IWUSR);
    } else if (entry->is_nameless) {
        file.fd = make_nameless_directory();
    } else if (!replaying || !S_ISREG(entry->mode)) {
        file.fd = open_by_name(entry, path, flags);
        check_size(entry, path, file.fd);
    }
    if (file.fd < 0 && replaying && (file.fd = open_stand_in(entry, flags)) >= 0)
        file.stands_for = path;
    if (file.fd < 0)
        report_fatal("cannot open %s again after a failure: %s; files that are open in the loop "
                     "must stay where every node can reach them",
                     path, strerror(errno));
    if (!file.stands_for)
        free(path);
    return file;
}

void saved_files_end(void) {
    size_t cursor = 0;
    for (const int *fd; (fd = map_next(&with_contents, &cursor));)
        if (*fd >= 0)
            close(*fd);
    map_release(&with_contents);
}
