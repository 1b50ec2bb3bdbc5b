// How a process and a job end, and the record of it that `resil run` reads.
#ifndef RESIL_JOB_ENDING_H
#define RESIL_JOB_ENDING_H

#include <stdbool.h>
#include <stdint.h>

// Call it early, so that the program's own exit handlers run before Resil's.
void ending_watch_exit(void);
// Call it when main begins.
void ending_watch_status(void);
// After the program's exit handlers and before the libraries': ends the job in good order.
void ending_close(void);

// Safe in a signal handler. Returns whether this rank's last crash was the same.
bool ending_note_crash(int signal, uint64_t iteration);
// The signal, if the last process of that rank has crashed; else 0.
int ending_crash_of(int rank);

// Marks this process's rank as running.
void ending_start(void);

// These end every process. However many call them, one message is printed.
__attribute__((noreturn)) void ending_fail(const char *message);
__attribute__((noreturn)) void ending_abort(int status, const char *message);
// The same after a failure that a relaunch may overcome.
__attribute__((noreturn)) void ending_give_up(int status, const char *message);

// The same without a further write to any file but the record.
__attribute__((noreturn)) void ending_lose_lock(const char *path);

// Ends this process with the program's status, when MPI does not stop.
__attribute__((noreturn)) void ending_exit_now(void);
// Ends this process, of a job whose ranks have all agreed to stop.
__attribute__((noreturn)) void ending_stop(void);
// Ends a process that has no rank, while the job goes on.
__attribute__((noreturn)) void ending_drop_out(void);

#endif
