#include "common/cleanup.h"

#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"
#include "common/words.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { POLL_NANOSECONDS = 10 * 1000 * 1000, POLLS_BEFORE_SIGKILL = 200, POLLS_IN_ALL = 1000 };

static bool begun;
static sigset_t held_signals, original_mask;
static char *scratch_directory;
static struct words doomed_files, doomed_trees; // the name of one that is kept is emptied
static struct words spared_children;
static const char *spared_name;

static void remove_files(void) {
    for (size_t i = 0; i < doomed_files.count; i++)
        if (path_is_regular_file(doomed_files.items[i]))
            unlink(doomed_files.items[i]);
    for (size_t i = 0; i < doomed_trees.count; i++)
        path_remove_tree(doomed_trees.items[i]);
}

static void release_signals(void) {
    if (begun)
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

static void clean_up_at_exit(void) {
    remove_files();
    release_signals();
}

void cleanup_begin(void) {
    static const int fatal_signals[] = {SIGINT,  SIGTERM, SIGHUP, SIGQUIT,
                                        SIGPIPE, SIGUSR1, SIGUSR2};
    if (begun)
        return;
    begun = true;
    sigemptyset(&held_signals);
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        struct sigaction action;
        sigaction(fatal_signals[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) // as under nohup
            sigaddset(&held_signals, fatal_signals[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    sigaddset(&held_signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &held_signals, &original_mask);
    // mpicc and mpirun do not take their children with them, so adopt the orphans.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    atexit(clean_up_at_exit);
}

sigset_t cleanup_original_mask(void) {
    return original_mask;
}

int cleanup_await_signal(double seconds, siginfo_t *details) {
    struct timespec limit = {.tv_sec = (time_t)seconds};
    limit.tv_nsec = (long)((seconds - (double)limit.tv_sec) * 1e9);
    int signal_number = sigtimedwait(&held_signals, details, &limit);
    return signal_number < 0 ? 0 : signal_number;
}

char *cleanup_scratch_path(const char *name) {
    if (!scratch_directory) {
        cleanup_begin();
        const char *parent = text_from_environment("TMPDIR");
        char *pattern = text_format("%s/resil-XXXXXX", parent ? parent : "/tmp");
        if (!mkdtemp(pattern))
            fail("cannot make a directory in %s: %s; set TMPDIR to a writable one",
                 parent ? parent : "/tmp", strerror(errno));
        scratch_directory = path_absolute(pattern);
        cleanup_remove_tree_later(scratch_directory);
        free(pattern);
    }
    return text_format("%s/%s", scratch_directory, name);
}

void cleanup_remove_later(const char *path) {
    cleanup_begin();
    words_add(&doomed_files, path);
}

void cleanup_remove_tree_later(const char *path) {
    cleanup_begin();
    words_add(&doomed_trees, path);
}

static void strike_out(struct words *words, const char *word) {
    for (size_t i = 0; i < words->count; i++)
        if (text_equal(words->items[i], word))
            words->items[i][0] = '\0';
}

void cleanup_keep(const char *path) {
    strike_out(&doomed_files, path);
    strike_out(&doomed_trees, path);
}

static bool is_child(const char *process) {
    char *path = text_format("/proc/%s/stat", process);
    char *fields = text_read_file(path, NULL);
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    const char *name_end = fields ? strrchr(fields, ')') : NULL;
    bool found = name_end && strtol(name_end + strlen(") S"), NULL, 10) == getpid() &&
                 !(spared_name && text_starts_with(strchr(fields, '(') + 1, spared_name));
    free(fields);
    free(path);
    return found;
}

static struct words list_children(void) {
    struct words children = {0};
    DIR *processes = opendir("/proc");
    if (!processes)
        return children;
    for (const struct dirent *entry; (entry = readdir(processes));)
        if (strtol(entry->d_name, NULL, 10) > 0 && is_child(entry->d_name))
            words_add(&children, entry->d_name);
    closedir(processes);
    return children;
}

void cleanup_spare_children(void) {
    spared_children = list_children();
}

void cleanup_spare_named(const char *name) {
    spared_name = name;
}

// Reaps those that have ended, and returns how many had to be signalled or reaped.
static int signal_children(int signal_number) {
    struct words children = list_children();
    for (size_t i = 0; i < spared_children.count; i++)
        strike_out(&children, spared_children.items[i]);
    int count = 0;
    for (size_t i = 0; i < children.count; i++) {
        pid_t child = (pid_t)strtol(children.items[i], NULL, 10);
        count += child > 0;
        if (child > 0 && waitpid(child, NULL, WNOHANG) == 0)
            kill(child, signal_number);
    }
    words_free(&children);
    return count;
}

static bool end_descendants(int polls_before_sigkill) {
    for (int polls = 0; polls < POLLS_IN_ALL; polls++) {
        if (signal_children(polls < polls_before_sigkill ? SIGTERM : SIGKILL) == 0)
            return true;
        nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
    }
    return false;
}

// SIGTERM first: it lets a compiler remove its own temporary files.
void cleanup_end_descendants(void) {
    end_descendants(POLLS_BEFORE_SIGKILL);
}

bool cleanup_kill_descendants(void) {
    return end_descendants(0);
}

void cleanup_die_of(int signal_number) {
    cleanup_end_descendants();
    remove_files();
    raise(signal_number);
    release_signals();
    _exit(128 + signal_number);
}
