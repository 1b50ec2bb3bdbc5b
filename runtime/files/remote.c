#include "files/remote.h"

#include "base/report.h"
#include "files/copy.h"
#include "files/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

bool remote_read(pid_t pid, uint64_t address, void *bytes, size_t size) {
    ssize_t got = process_vm_readv(pid, &(struct iovec){bytes, size}, 1,
                                   &(struct iovec){(void *)address, size}, 1, 0);
    if (got < 0 && errno != ESRCH && errno != EFAULT)
        report_fatal(
            "cannot see which files child process %d changes: %s; set kernel.yama.ptrace_scope "
            "to 0 or 1, or run with --trust children if no result depends on them",
            (int)pid, strerror(errno));
    return got == (ssize_t)size;
}

bool remote_read_text(pid_t pid, uint64_t address, struct buffer *text) {
    enum { PIECE = 256 }; // divides the size of a page
    for (;;) {
        char piece[PIECE];
        size_t size = PIECE - address % PIECE;
        if (!remote_read(pid, address, piece, size))
            return false;
        size_t length = strnlen(piece, size);
        buffer_append(text, piece, length + (length < size));
        if (length < size)
            return true;
        address += size;
    }
}

struct descriptor_link remote_link_to(pid_t pid, int fd) {
    struct descriptor_link link;
    if (fd == AT_FDCWD)
        snprintf(link.text, sizeof link.text, "/proc/%d/cwd", (int)pid);
    else
        snprintf(link.text, sizeof link.text, "/proc/%d/fd/%d", (int)pid, fd);
    return link;
}

char *remote_path(pid_t pid, int directory, const char *path) {
    static const struct {
        const char *own, *remote;
    } aliases[] = {{"/proc/self", ""},      {"/proc/thread-self", ""}, {"/dev/fd", "/fd"},
                   {"/dev/stdin", "/fd/0"}, {"/dev/stdout", "/fd/1"},  {"/dev/stderr", "/fd/2"}};
    struct buffer full = {0};
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases && !full.size; i++)
        if (files_is_below(path, aliases[i].own))
            buffer_print(&full, "/proc/%d%s%s", (int)pid, aliases[i].remote,
                         path + strlen(aliases[i].own));
    char *base =
        full.size || *path == '/' ? NULL : files_read_link(remote_link_to(pid, directory).text);
    if (!full.size && (*path == '/' || (base && *base == '/')))
        buffer_print(&full, "%s%s%s", base ? base : "", base && *path ? "/" : "", path);
    free(base);
    return full.data;
}

static long long number_after(const char *label, const struct buffer *text, int base) {
    const char *found = strstr(text->data, label);
    return found ? strtoll(found + strlen(label), NULL, base) : 0;
}

struct remote_position remote_position_of(pid_t pid, int fd) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fdinfo/%d", (int)pid, fd);
    struct buffer text = {0};
    copy_whole_file(path, &text);
    struct remote_position position = {number_after("pos:", &text, 10),
                                       (int)number_after("flags:", &text, 8)};
    buffer_release(&text);
    return position;
}

mode_t remote_umask_of(pid_t pid) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/status", (int)pid);
    struct buffer text = {0};
    copy_whole_file(path, &text);
    mode_t mask = (mode_t)number_after("\nUmask:", &text, 8);
    buffer_release(&text);
    return mask;
}

int remote_standard_origin(const struct stat *file, int preferred) {
    for (int i = 0; i <= STDERR_FILENO; i++) {
        int origin = (preferred + i) % (STDERR_FILENO + 1);
        struct stat own;
        if (fstat(descriptors_launcher(origin), &own) == 0 && files_are_same(&own, file))
            return origin;
    }
    return -1;
}
