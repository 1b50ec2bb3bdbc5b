// One child process of the program together with all that it starts, as children.c, the supervisor
// and the recipes share it.
#ifndef RESIL_FILES_CHILD_H
#define RESIL_FILES_CHILD_H

#include "base/buffer.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <unistd.h>

// What a wait would report. Checkpoints hold this.
struct child_outcome {
    int32_t shown_pid; // as the program knows it; 0 if it will not wait
    int32_t has_ended;
    int32_t code, status; // as in siginfo_t
};

struct child {
    struct child_outcome outcome;
    pid_t pid;
    char name[32];
    bool is_starting;
    bool may_not_write;
    bool has_outlasted_patience;
    bool has_been_given_time;

    // The supervisor's.
    struct thread supervisor;
    sem_t has_listener;
    int listener;        // negative if the child is not followed
    atomic_bool is_gone; // with all its descendants
    atomic_bool is_ending;
    pid_t first_caller;
    struct unconcluded *changes_made;
    uint64_t bytes_printed; // to the job's standard output and error
    uint64_t bytes_to_drop; // of those, after it has been started again

    // If it has a pipe of the program as a standard stream.
    struct buffer recipe;
    struct pipe *pipes[STDERR_FILENO + 1];
    struct undo_keeper *changes;
    atomic_bool has_run_program;

    struct child *next;
};

#endif
