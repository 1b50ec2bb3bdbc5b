// How a process and a job end, and the record of it that `resil run` reads.
#ifndef RESIL_RECOVER_ENDING_H
#define RESIL_RECOVER_ENDING_H

// Call it early, so that the program's own exit handlers run before Resil's.
void ending_watch_exit(void);
// Marks this process's rank as running.
void ending_start(void);

// These end every process. However many call them, one message is printed.
__attribute__((noreturn)) void ending_fail(const char *message);
__attribute__((noreturn)) void ending_abort(int status, const char *message);

#endif
