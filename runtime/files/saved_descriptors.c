#include "files/saved_descriptors.h"

#include "base/map.h"
#include "base/thread.h"
#include "files/copy.h"
#include "files/mute.h"
#include "files/pipes.h"
#include "files/saved_files.h"
#include "state/files.h"
#include "state/foreign.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

struct saved_lock {
    int32_t command; // of fcntl, or 0 for flock
    int32_t is_exclusive;
    int64_t start, length;
};

// Another thread, or another rank, may hold a number or a lock for a moment.
static const double patience_seconds = 5, nap_seconds = 0.002;

static struct map new_numbers = MAP_OF(int);

void descriptors_audit(struct problem *problem) {
    EACH_DESCRIPTOR(fd, opening) {
        if (opening->kind != OPENING_UNSAVED && !opening->hazard)
            continue;
        char *name = files_read_link(files_link_to(fd).text),
             *slash = name ? strrchr(name, '/') : NULL;
        const char *label = S_ISSOCK(opening->status.st_mode) ? "socket" : slash ? slash + 1 : name;
        if (label && !foreign_is_trusted(label))
            problem_set(
                problem,
                "%s is open at the head of the loop, and %s; close it in the iteration that "
                "opens it, or run with --trust '%s' if the program can do without it after a "
                "failure",
                name, opening->hazard ? opening->hazard : "no other process could take it over",
                label);
        free(name);
    }
}

static void save_locks(struct buffer *image, int fd) {
    static struct buffer text;
    char path[48];
    snprintf(path, sizeof path, "/proc/self/fdinfo/%d", fd);
    text.size = 0;
    copy_whole_file(path, &text);
    size_t start = buffer_begin_sized(image);
    for (const char *line = text.data; (line = strstr(line, "\nlock:")); line++) {
        char kind[16], access[16], first[24], last[24];
        if (sscanf(line, " lock: %*s %15s %*s %15s %*s %*s %23s %23s", kind, access, first, last) !=
                4 ||
            strcmp(kind, "LEASE") == 0)
            continue;
        int64_t from = strtoll(first, NULL, 10);
        BUFFER_PUSH(image, struct saved_lock,
                    *kind == 'F'   ? 0
                    : *kind == 'O' ? F_OFD_SETLK
                                   : F_SETLK,
                    *access == 'W', from, *last == 'E' ? 0 : strtoll(last, NULL, 10) + 1 - from);
    }
    buffer_end_sized(image, start);
}

static void save_opening(struct buffer *image, int fd, struct opening *opening) {
    bool is_file = opening->kind == OPENING_FILE;
    int linking = opening->is_nameless ? opening->flags & (O_TMPFILE | O_EXCL) : 0;
    BUFFER_PUSH(image, struct saved_opening, opening->serial, opening->kind,
                opening->kind == OPENING_STANDARD ? opening->flags : fcntl(fd, F_GETFL) | linking,
                opening->pipe ? opening->pipe->serial : (uint32_t)opening->origin,
                is_file ? NEXT(lseek)(fd, 0, SEEK_CUR) : -1, opening->key, opening->is_entropy,
                opening->has_stream);
    // A replay may begin at this image, and knows nothing of what came before.
    opening->reading = (struct logged_reading){.original = opening->reading.original};
    if (!is_file)
        return;
    saved_file_put(image, fd, opening->stands_for, opening->is_temporary);
    save_locks(image, fd);
}

void descriptors_save(struct buffer *image) {
    size_t start = buffer_begin_sized(image);
    EACH_DESCRIPTOR(fd, opening)
        if (opening->kind != OPENING_UNSAVED)
            BUFFER_PUSH(image, struct saved_descriptor, fd, opening->serial,
                        descriptors_get(fd).is_shown, fcntl(fd, F_GETFD) > 0);
    buffer_end_sized(image, start);
    struct map seen = MAP_OF(bool);
    EACH_DESCRIPTOR(fd, opening) {
        bool is_first;
        map_insert(&seen, (uintptr_t)opening, &is_first);
        if (is_first && opening->kind != OPENING_UNSAVED)
            save_opening(image, fd, opening);
    }
    map_release(&seen);
}

// One that the user has vouched for stays as this process has it.
void descriptors_close_all(void) {
    EACH_DESCRIPTOR(fd, opening) {
        if (opening->kind == OPENING_UNSAVED && !opening->stands_for)
            continue;
        descriptors_forget(fd);
        if (fd > STDERR_FILENO)
            close(fd);
    }
}

static void reserve_number(int placeholder, int wanted) {
    double deadline = context_now() + patience_seconds;
    for (int got; (got = NEXT(fcntl)(placeholder, F_DUPFD_CLOEXEC, wanted)) != wanted;) {
        if (got < 0 && errno == EINVAL)
            report_fatal(
                "the program had descriptor %d, which is above this process's limit; raise "
                "`ulimit -n` to what it was",
                wanted);
        if (got >= 0)
            NEXT(close)(got);
        if (context_now() > deadline)
            report_fatal(
                "descriptor %d, which the program had, is taken by MPI in this process; raise "
                "`ulimit -n`, and give dup2 only the numbers 0 to 2 or ones from 700",
                wanted);
        thread_sleep(nap_seconds);
    }
}

static bool take_lock(int fd, const struct saved_lock *lock) {
    if (!lock->command)
        return flock(fd, (lock->is_exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0;
    struct flock range = {.l_type = lock->is_exclusive ? F_WRLCK : F_RDLCK,
                          .l_start = lock->start,
                          .l_len = lock->length};
    return fcntl(fd, lock->command, &range) == 0;
}

static void restore_locks(int fd, struct reader locks) {
    double deadline = context_now() + patience_seconds;
    while (locks.left)
        for (const struct saved_lock *lock = READER_TAKE(&locks, struct saved_lock);
             !take_lock(fd, lock); thread_sleep(nap_seconds))
            if (context_now() > deadline)
                report_fatal(
                    "the program had a lock on %s, and cannot get it back: %s; end the process "
                    "that holds it",
                    files_read_link(files_link_to(fd).text), strerror(errno));
}

// Returns a descriptor that no number of the program has yet.
static int reopen(const struct saved_opening *entry, struct reader *saved, bool replaying) {
    struct reopened file = {0};
    struct pipe *pipe = entry->kind == OPENING_PIPE ? pipes_find_restored(entry->number) : NULL;
    if (entry->kind == OPENING_FILE)
        file = saved_file_open(saved, entry->flags, replaying);
    else
        file.fd = fcntl(pipe ? pipe->ends[(entry->flags & O_ACCMODE) != O_RDONLY]
                             : mute_target((int)entry->number),
                        F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (file.fd < 0)
        return -1;
    struct opening *opening = descriptors_adopt(file.fd, entry->flags);
    opening->serial = entry->serial;
    opening->kind = entry->kind;
    opening->origin = pipe ? 0 : (int)entry->number;
    opening->key = entry->key;
    opening->is_entropy = entry->is_entropy;
    opening->has_stream = entry->has_stream;
    opening->stands_for = file.stands_for;
    opening->is_nameless = file.is_nameless;
    opening->is_temporary = file.is_temporary;
    if (file.stands_for)
        opening->status.st_mode = file.mode;
    if ((opening->pipe = pipe)) {
        pipe_hold(pipe);
        fcntl(file.fd, F_SETFL, entry->flags);
    }
    if (entry->position >= 0)
        NEXT(lseek)(file.fd, entry->position, SEEK_SET);
    return file.fd;
}

// Returns the last of the numbers that it has given out.
static int give_numbers(int source, struct reader descriptors) {
    struct opening *opening = descriptors_find(source);
    int fd = -1;
    while (descriptors.left) {
        const struct saved_descriptor *entry = READER_TAKE(&descriptors, struct saved_descriptor);
        if (entry->opening != opening->serial)
            continue;
        fd = entry->is_shown
                 ? NEXT(dup3)(source, entry->fd, entry->closes_on_exec ? O_CLOEXEC : 0)
                 : NEXT(fcntl)(source, entry->closes_on_exec ? F_DUPFD_CLOEXEC : F_DUPFD,
                               STDERR_FILENO + 1);
        if (fd < 0)
            report_fatal("cannot give the program its descriptors back: %s; raise `ulimit -n`",
                         strerror(errno));
        descriptors_attach(fd, opening, entry->is_shown);
        *(int *)map_insert(&new_numbers, (uint64_t)entry->fd + 1, NULL) = fd;
    }
    descriptors_forget(source);
    close(source);
    return fd;
}

void descriptors_reserve_numbers(struct reader saved) {
    for (struct reader rest = reader_take_sized(&saved); rest.left;) {
        const struct saved_descriptor *entry = READER_TAKE(&rest, struct saved_descriptor);
        if (entry->is_shown && entry->fd > STDERR_FILENO)
            reserve_number(descriptors_launcher(STDERR_FILENO), entry->fd);
    }
}

void descriptors_restore(struct reader saved, bool replaying) {
    struct reader descriptors = reader_take_sized(&saved);
    map_release(&new_numbers);
    while (saved.left) {
        const struct saved_opening *entry = READER_TAKE(&saved, struct saved_opening);
        int source = reopen(entry, &saved, replaying);
        int fd = source < 0 ? -1 : give_numbers(source, descriptors);
        struct reader locks =
            entry->kind == OPENING_FILE ? reader_take_sized(&saved) : (struct reader){0};
        if (!replaying)
            restore_locks(fd, locks);
    }
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (!descriptors_find(fd))
            close(fd);
}

int descriptors_restored_number(int saved_fd) {
    const int *fd = saved_fd < 0 ? NULL : map_find(&new_numbers, (uint64_t)saved_fd + 1);
    return fd ? *fd : -1;
}

static void make_real(int stand_in, struct opening *real) {
    int flags = saved_files_lasting_flags(real->flags) | O_CLOEXEC;
    int source = open(real->stands_for, flags | (flags & O_ACCMODE ? O_CREAT : 0), 0666);
    if (source < 0)
        report_fatal("cannot open %s: %s; put the file back where every host can reach it",
                     real->stands_for, strerror(errno));
    NEXT(lseek)(source, NEXT(lseek)(stand_in, 0, SEEK_CUR), SEEK_SET);
    EACH_DESCRIPTOR(fd, opening)
        if (opening == real)
            NEXT(dup3)(source, fd, fcntl(fd, F_GETFD) ? O_CLOEXEC : 0);
    fstat(source, &real->status);
    close(source);
    free(real->stands_for);
    real->stands_for = NULL;
}

void descriptors_make_real(void) {
    EACH_DESCRIPTOR(fd, opening)
        if (opening->stands_for)
            make_real(fd, opening);
}
