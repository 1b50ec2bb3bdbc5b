#include "files/kernel_audit.h"

#include "base/map.h"
#include "base/thread.h"
#include "files/children.h"
#include "files/copy.h"
#include "files/descriptors.h"
#include "files/mappings.h"
#include "state/files.h"
#include "state/foreign.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum part { DESCRIPTOR, MAPPING, CHILD };

struct stray {
    enum part part;
    uint64_t number; // a descriptor, or the inode of a mapped file
    const char *name;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map allowed = MAP_OF(bool), found_before = MAP_OF(bool);
static bool is_enabled;

static uint64_t key_of(enum part part, uint64_t number) {
    return hash_mix(hash_mix(0, part), number) | 1;
}

static bool is_allowed(enum part part, uint64_t number) {
    HOLDING(&lock);
    return map_find(&allowed, key_of(part, number));
}

static void allow(enum part part, uint64_t number) {
    HOLDING(&lock);
    map_insert(&allowed, key_of(part, number), NULL);
}

void kernel_audit_allow_mapping(ino_t inode) {
    allow(MAPPING, inode);
}

typedef void stray_visitor(struct stray stray, void *argument);

// Libraries of the system make sockets and keep databases open by ways that Resil does not see, and
// the program's sockets are seen when they are made. So only files that hold a state count.
static bool holds_state(int fd, const char *name) {
    struct stat status;
    return *name == '/' && !files_is_below(name, "/dev") && !files_is_of_kernel(name) &&
           strncmp(name, "/memfd:", strlen("/memfd:")) != 0 && fstat(fd, &status) == 0 &&
           S_ISREG(status.st_mode) &&
           ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY || lseek(fd, 0, SEEK_CUR) > 0);
}

static bool is_known(int fd) {
    struct descriptor entry = descriptors_get(fd);
    return entry.opening || entry.is_of_system;
}

static void each_descriptor(stray_visitor *visit, void *argument) {
    DIR *listing = opendir("/proc/self/fd");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        char *name =
            *entry->d_name == '.' || is_known(fd) ? NULL : files_read_link(files_link_to(fd).text);
        if (name && holds_state(fd, name))
            visit((struct stray){DESCRIPTOR, (uint64_t)fd, name}, argument);
        free(name);
    }
    if (listing)
        closedir(listing);
}

// Private mappings are the concern of foreign.h. MPI's shared memory has no name, or is in /dev.
static void each_mapping(stray_visitor *visit, void *argument) {
    static struct buffer text;
    text.size = 0;
    copy_whole_file("/proc/self/maps", &text);
    char *rest = text.data;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        char *at = strchr(line, ' '), *name;
        if (at[2] != 'w' || at[4] != 's')
            continue;
        for (int field = 0; field < 3; field++)
            at = strchr(at + 1, ' ');
        uint64_t inode = strtoull(at, &name, 10);
        name += strspn(name, " ");
        if (*name == '/' && !files_is_below(name, "/dev") && !files_is_of_kernel(name) &&
            !strstr(name, " (deleted)") &&
            !mappings_location_of((void *)strtoull(line, NULL, 16)).kind &&
            !is_allowed(MAPPING, inode))
            visit((struct stray){MAPPING, inode, name}, argument);
    }
}

static void each_stray(stray_visitor *visit, void *argument) {
    IN_RUNTIME;
    each_descriptor(visit, argument);
    each_mapping(visit, argument);
    siginfo_t details;
    if (!children_are_known() && !is_allowed(CHILD, 0) &&
        waitid(P_ALL, 0, &details, WEXITED | WNOHANG | WNOWAIT | __WALL | __WNOTHREAD) == 0)
        visit((struct stray){CHILD, 0, "fork"}, argument);
}

static void remember(struct stray stray, void *unused) {
    (void)unused;
    map_insert(&found_before, key_of(stray.part, stray.number), NULL);
}

static void take_for_systems(struct stray stray, void *unused) {
    (void)unused;
    if (map_find(&found_before, key_of(stray.part, stray.number)))
        return;
    if (stray.part == DESCRIPTOR)
        descriptors_note_system((int)stray.number);
    else
        allow(stray.part, stray.number);
}

void kernel_audit_before_system(void) {
    each_stray(remember, NULL);
}

void kernel_audit_after_system(void) {
    each_stray(take_for_systems, NULL);
}

// Another thread of MPI may have opened it a moment ago.
static bool is_still_stray(struct stray stray) {
    static const double moment_seconds = 0.05;
    if (stray.part != DESCRIPTOR)
        return true;
    thread_sleep(moment_seconds);
    return !is_known((int)stray.number) && holds_state((int)stray.number, stray.name);
}

static void complain(struct stray stray, void *problem) {
    const char *slash = strrchr(stray.name, '/'), *label = slash ? slash + 1 : stray.name;
    if (foreign_is_trusted(label) || !is_still_stray(stray))
        return;
    problem_set(
        problem,
        "%s%s by a way that Resil cannot follow, such as a raw system call or a library that "
        "MPI uses too; use the C library's functions, or run with --trust '%s' if no result "
        "depends on it",
        stray.part == CHILD ? "" : stray.name,
        stray.part == CHILD     ? "a child process was started"
        : stray.part == MAPPING ? " was mapped"
                                : " was opened",
        label);
}

void kernel_audit_enable(void) {
    is_enabled = true;
}

void kernel_audit(struct problem *problem) {
    if (is_enabled)
        each_stray(complain, problem);
}
