#include "files/descriptors.h"

#include "base/buffer.h"
#include "base/context.h"
#include "files/inputs.h"
#include "files/pipes.h"
#include "state/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>
#include <unistd.h>

// Below the usual limit of 1024, and above what MPI needs for hundreds of peers.
enum { FIRST_SHOWN = 700 };
enum { PAGE_ENTRIES = 1 << 10, PAGES = 1 << 12 };

_Atomic uint32_t descriptors_serial;

static struct descriptor *_Atomic pages[PAGES];
static atomic_int highest = -1;
static int launchers[STDERR_FILENO + 1];

static struct descriptor *find_entry(int fd) {
    struct descriptor *page = (unsigned)fd < PAGES * PAGE_ENTRIES ? pages[fd / PAGE_ENTRIES] : NULL;
    return page ? &page[fd % PAGE_ENTRIES] : NULL;
}

// Null past the table.
static struct descriptor *make_entry(int fd) {
    if ((unsigned)fd < PAGES * PAGE_ENTRIES && !pages[fd / PAGE_ENTRIES]) {
        struct descriptor *none = NULL, *page = checked_calloc(PAGE_ENTRIES, sizeof *page);
        if (!atomic_compare_exchange_strong(&pages[fd / PAGE_ENTRIES], &none, page))
            free(page);
    }
    return find_entry(fd);
}

struct descriptor descriptors_get(int fd) {
    const struct descriptor *entry = find_entry(fd);
    return entry ? *entry : (struct descriptor){0};
}

struct opening *descriptors_find(int fd) {
    return descriptors_get(fd).opening;
}

int descriptors_highest(void) {
    return highest;
}

void descriptors_start(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        launchers[fd] = descriptors_note_system(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
        if (launchers[fd] < 0)
            continue;
        struct opening *opening = descriptors_adopt(fd, fd == STDIN_FILENO ? O_RDONLY : O_WRONLY);
        opening->kind = OPENING_STANDARD;
        opening->origin = fd;
        opening->serial = STANDARD_SERIAL(fd);
        descriptors_attach(fd, opening, true);
    }
    descriptors_serial = 0;
}

int descriptors_launcher(int origin) {
    return launchers[origin];
}

void descriptors_disown(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(launchers[fd]);
    for (int page = 0; page <= highest / PAGE_ENTRIES; page++)
        pages[page] = NULL;
    highest = -1;
}

// Once a file's times have been asked for, Linux stamps its next write finely, which is slow.
static struct stat status_without_times(int fd) {
    struct statx file;
    struct stat status = {0};
    if (NEXT(statx)(fd, "", AT_EMPTY_PATH, STATX_TYPE | STATX_MODE | STATX_INO | STATX_SIZE,
                    &file) == 0)
        status = (struct stat){.st_dev = makedev(file.stx_dev_major, file.stx_dev_minor),
                               .st_ino = file.stx_ino,
                               .st_mode = file.stx_mode,
                               .st_size = (off_t)file.stx_size,
                               .st_blksize = file.stx_blksize};
    return status;
}

struct opening *descriptors_adopt(int fd, int flags) {
    struct opening *opening = checked_calloc(1, sizeof *opening);
    opening->serial = ++descriptors_serial;
    opening->flags = flags;
    opening->status = status_without_times(fd);
    mode_t mode = opening->status.st_mode;
    bool has_path =
        S_ISREG(mode) || S_ISDIR(mode) || S_ISCHR(mode) || S_ISBLK(mode) || S_ISLNK(mode);
    opening->kind = has_path ? OPENING_FILE : OPENING_UNSAVED;
    descriptors_attach(fd, opening, false);
    return opening;
}

void descriptors_release(struct opening *opening) {
    if (!opening || --opening->references)
        return;
    int error = errno;
    if (opening->pipe)
        pipe_release(opening->pipe);
    if (opening->reading.original > 0)
        close(opening->reading.original);
    free(opening->stands_for);
    free(opening);
    errno = error;
}

void descriptors_attach(int fd, struct opening *opening, bool is_shown) {
    struct descriptor *entry = make_entry(fd);
    opening->references++;
    if (!entry)
        return;
    struct opening *before = entry->opening;
    *entry = (struct descriptor){opening, is_shown, false};
    for (int known = highest; known < fd && !atomic_compare_exchange_weak(&highest, &known, fd);)
        continue;
    descriptors_release(before);
}

void descriptors_forget(int fd) {
    struct descriptor *entry = find_entry(fd);
    if (!entry)
        return;
    struct opening *opening = entry->opening;
    *entry = (struct descriptor){0};
    descriptors_release(opening);
}

// With a low `ulimit -n`, or all higher numbers in use, they are given out downwards.
static int duplicate_high(int fd, int command) {
    int moved = NEXT(fcntl)(fd, command, FIRST_SHOWN);
    struct rlimit limit;
    IN_RUNTIME;
    if (moved >= 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return moved;
    for (int wanted = limit.rlim_cur < FIRST_SHOWN ? (int)limit.rlim_cur : FIRST_SHOWN;
         moved < 0 && --wanted > fd;)
        if (!descriptors_find(wanted))
            moved = NEXT(fcntl)(fd, command, wanted);
    return moved;
}

static int show(int fd, bool is_just_opened) {
    struct descriptor entry = descriptors_get(fd);
    if (!entry.opening || entry.is_shown)
        return fd;
    int error = errno, moved = -1;
    bool closes_on_exec =
        is_just_opened ? entry.opening->flags & O_CLOEXEC : NEXT(fcntl)(fd, F_GETFD);
    if (fd > STDERR_FILENO && fd < FIRST_SHOWN)
        moved = duplicate_high(fd, closes_on_exec ? F_DUPFD_CLOEXEC : F_DUPFD);
    descriptors_attach(moved < 0 ? fd : moved, entry.opening, true);
    if (moved >= 0) {
        descriptors_forget(fd);
        NEXT(close)(fd);
    }
    errno = error;
    return moved < 0 ? fd : moved;
}

int descriptors_show(int fd) {
    return show(fd, false);
}

int descriptors_show_opened(int fd) {
    return show(fd, true);
}

int descriptors_note_system(int fd) {
    if (fd >= 0 && fd <= STDERR_FILENO && highest >= 0) {
        int moved = NEXT(fcntl)(fd, NEXT(fcntl)(fd, F_GETFD) ? F_DUPFD_CLOEXEC : F_DUPFD,
                                STDERR_FILENO + 1);
        if (moved >= 0)
            NEXT(close)(fd);
        fd = moved < 0 ? fd : moved;
    }
    descriptors_forget(fd);
    struct descriptor *entry = make_entry(fd);
    if (entry)
        entry->is_of_system = true;
    return fd;
}

struct input *descriptors_input(int fd, struct opening *opening) {
    if (!opening || opening->kind != OPENING_FILE || opening->reading.has_written)
        return NULL;
    if (!opening->has_looked_for_input && S_ISREG(opening->status.st_mode) &&
        !opening->is_nameless) {
        int error = errno;
        opening->input =
            inputs_open(opening->stands_for ? opening->stands_for : files_link_to(fd).text);
        errno = error;
    }
    opening->has_looked_for_input = true;
    return opening->input;
}
