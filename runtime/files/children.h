// The program's child processes. A checkpoint waits for each to end, and keeps its status for the
// program's wait. One that is joined to the program by a pipe may run on, and is started again
// after a failure.
#ifndef RESIL_FILES_CHILDREN_H
#define RESIL_FILES_CHILDREN_H

#include "base/buffer.h"
#include "base/report.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

// Whether what children do to files is followed. Turning it off lets the running ones go free.
void children_follow(bool is_wanted);

// Whether the next children are kept from changing files.
void children_hold_back(bool is_wanted);

// Calls `start`, which starts a child and returns 0 or an errno, on a thread that is followed. If
// `pid` is not null, `start` sets it, and the program will wait for that child. `name` may be a
// command line.
int children_start(const char *name, int (*start)(void *argument), void *argument,
                   const pid_t *pid);
pid_t children_fork(void);

// As waitid(2), with the usage. Safe in a signal handler.
int children_wait(idtype_t type, id_t id, siginfo_t *details, int options, struct rusage *usage);

// The program keeps the ids that it has been told, of itself and of its children, in any process.
extern pid_t children_own_shown_pid;
// Negative for a child that has ended in an earlier process.
pid_t children_real_pid(pid_t shown);

bool children_are_known(void);
// Before files are taken back.
void children_end_all(void);

// Keeps the running ones from changing files, until children_go_on.
void children_audit(struct problem *problem);
void children_go_on(void);
void children_save(struct buffer *image);
void children_restore(struct reader saved, bool replaying);
// After a restore, once the undo log has begun.
void children_start_again(void);
bool children_are_running(void);

#endif
