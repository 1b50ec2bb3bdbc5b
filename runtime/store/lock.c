#include "store/lock.h"

#include "base/context.h"
#include "base/map.h"
#include "base/numbers.h"
#include "base/thread.h"
#include "store/catalog.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const double beat_seconds = 0.5, look_seconds = 0.05;

// All zeros is a lock that has just been made.
struct holder {
    uint64_t beat;
    uint64_t family;
    uint64_t pid_space; // the same where process ids mean the same
    uint32_t pid;
    uint16_t has_one_life;
    uint16_t has_left;
    char host[HOST_NAME_MAX];
    int64_t former_beat; // of the job before, while this one may yet be refused
};

static _Atomic int64_t former_beat;

static struct path_text path_of(const char *directory, uint64_t number) {
    struct path_text path;
    snprintf(path.text, sizeof path.text, "%s/" LOCK_PREFIX "%" PRIu64, directory, number);
    return path;
}

// The program may have a file of such a name. A lock is empty when new, or on a full disk.
static bool is_programs(const char *path) {
    struct stat file;
    if (lstat(path, &file) != 0)
        return false;
    bool is_new = !file.st_size && !(file.st_mode & (S_IRWXG | S_IRWXO));
    return !S_ISREG(file.st_mode) || (!is_new && file.st_size != sizeof(struct holder));
}

static uint64_t highest_number(const char *directory) {
    uint64_t highest = 0;
    catalog_refresh(directory);
    DIR *files = opendir(directory);
    if (!files)
        return 0;
    for (const struct dirent *entry; (entry = readdir(files));) {
        bool is_lock = strncmp(entry->d_name, LOCK_PREFIX, strlen(LOCK_PREFIX)) == 0;
        uint64_t number = is_lock ? strtoull(entry->d_name + strlen(LOCK_PREFIX), NULL, 10) : 0;
        struct path_text path = path_of(directory, number);
        if (number > highest && strcmp(strrchr(path.text, '/') + 1, entry->d_name) == 0 &&
            !is_programs(path.text))
            highest = number;
    }
    closedir(files);
    return highest;
}

static uint64_t own_pid_space(void) {
    struct stat space;
    return stat("/proc/self/ns/pid", &space) == 0 ? hash_mix(context_node(), space.st_ino) : 0;
}

static struct holder read_holder(const char *directory, uint64_t number) {
    struct holder holder = {0};
    int fd = open(path_of(directory, number).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0 && read(fd, &holder, sizeof holder) != sizeof holder)
        holder = (struct holder){0};
    if (fd >= 0)
        close(fd);
    holder.host[sizeof holder.host - 1] = '\0';
    return holder;
}

// NFS shows a write to other nodes once the file is closed.
static int write_holder(const struct lock *lock, int creation, bool has_left) {
    struct holder holder = {.beat = (uint64_t)(context_now() * 1e6),
                            .family = lock->family,
                            .pid_space = own_pid_space(),
                            .pid = (uint32_t)getpid(),
                            .has_one_life = lock->has_one_life,
                            .has_left = has_left,
                            .former_beat = former_beat};
    gethostname(holder.host, sizeof holder.host - 1);
    int fd =
        open(path_of(lock->directory, lock->number).text, O_WRONLY | O_CLOEXEC | creation, 0600);
    if (fd < 0)
        return errno;
    // On a full disk the file's time still shows that it is held.
    if (write(fd, &holder, sizeof holder) != sizeof holder)
        futimens(fd, NULL);
    close(fd);
    return 0;
}

// A process that has been killed lingers as a zombie until its parent notices.
static bool is_dead(uint32_t pid) {
    char path[64], fields[256] = "";
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/stat", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return kill((pid_t)pid, 0) != 0 && errno == ESRCH;
    const char *name_end = read(fd, fields, sizeof fields - 1) > 0 ? strrchr(fields, ')') : NULL;
    close(fd);
    return name_end && strncmp(name_end, ") Z", strlen(") Z")) == 0;
}

static bool is_certainly_gone(const struct lock *lock, const struct holder *holder) {
    return holder->has_left || holder->family == lock->family ||
           (holder->has_one_life && holder->pid_space && holder->pid_space == own_pid_space() &&
            is_dead(holder->pid));
}

static uint64_t sign_of_life(const struct lock *lock, uint64_t number, struct holder *holder) {
    *holder = read_holder(lock->directory, number);
    struct stat status = {0};
    stat(path_of(lock->directory, number).text, &status);
    return hash_mix(hash_mix(holder->beat, (uint64_t)status.st_mtim.tv_sec),
                    (uint64_t)status.st_mtim.tv_nsec);
}

// Nodes' clocks differ, so only a change counts. The ranks of a job that has just been killed may
// beat a few more times, until they miss their launcher.
static bool is_held(const struct lock *lock, uint64_t number, struct holder *holder) {
    enum { LAST_BREATH_SECONDS = 3 };
    double start = context_now(), last_change = start;
    for (uint64_t last = sign_of_life(lock, number, holder); !is_certainly_gone(lock, holder);) {
        if (context_now() > last_change + LOCK_PATIENCE_SECONDS)
            return false;
        if (last_change > start + LAST_BREATH_SECONDS)
            return true;
        thread_sleep(look_seconds);
        uint64_t sign = sign_of_life(lock, number, holder);
        last_change = sign == last ? last_change : context_now();
        last = sign;
    }
    return false;
}

bool lock_is_held_by_other(const struct lock *lock) {
    uint64_t last = highest_number(lock->directory);
    return last && is_held(lock, last, &(struct holder){0});
}

enum lock_outcome lock_take(struct lock *lock, struct problem *why) {
    for (;;) {
        uint64_t last = highest_number(lock->directory);
        struct holder holder;
        if (last && is_held(lock, last, &holder)) {
            problem_set(why, "process %" PRIu32 " on %s", holder.pid, holder.host);
            return LOCK_HELD_BY_OTHER;
        }
        former_beat = lock_last_beat(lock->directory);
        lock->number = last + 1;
        while (is_programs(path_of(lock->directory, lock->number).text))
            lock->number++;
        int error = write_holder(lock, O_CREAT | O_EXCL, false);
        if (error && error != EEXIST) {
            lock->number = 0;
            problem_set(why, "%s", strerror(error));
            return LOCK_UNWRITABLE;
        }
        if (!error && highest_number(lock->directory) <= lock->number) {
            if (last)
                unlink(path_of(lock->directory, last).text);
            return LOCK_TAKEN;
        }
        thread_sleep(look_seconds);
    }
}

int64_t lock_last_beat(const char *directory) {
    uint64_t number = highest_number(directory);
    struct holder holder = read_holder(directory, number);
    struct stat status = {0};
    if (number)
        stat(path_of(directory, number).text, &status);
    return holder.former_beat ? holder.former_beat : nanoseconds_of(status.st_mtim);
}

void lock_note_start(const struct lock *lock) {
    former_beat = 0;
    if (lock->number)
        write_holder(lock, 0, false);
}

// Whoever takes a lock over removes its file, so the directory seldom has to be listed. If that
// has been emptied, another job may have the same number.
bool lock_is_lost(const struct lock *lock) {
    if (!lock->number)
        return false;
    struct holder holder = read_holder(lock->directory, lock->number);
    if (holder.beat)
        return holder.family != lock->family;
    uint64_t highest = highest_number(lock->directory);
    return highest && highest != lock->number;
}

static struct lock tended;
static struct thread tender;
static void (*check_hold)(void);

static void tend(void *unused) {
    (void)unused;
    do {
        check_hold();
        write_holder(&tended, 0, false);
    } while (!thread_await_stop(&tender, beat_seconds));
}

void lock_tend(const struct lock *lock, void (*check)(void)) {
    if (tender.is_running || !lock->number)
        return;
    tended = *lock;
    check_hold = check;
    thread_start(&tender, tend, NULL);
}

void lock_stop_tending(void) {
    thread_stop(&tender);
}

void lock_release(const struct lock *lock) {
    if (lock->number)
        write_holder(lock, 0, true);
}
