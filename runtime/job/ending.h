// Ends every process of a job that cannot go on. However many ask for it, one message is printed.
#ifndef RESIL_JOB_ENDING_H
#define RESIL_JOB_ENDING_H

__attribute__((noreturn)) void ending_fail(const char *message);
__attribute__((noreturn)) void ending_abort(int status, const char *message);
// After a failure that a relaunch may overcome.
__attribute__((noreturn)) void ending_give_up(int status, const char *message);
// Without a further write to any file but the record.
__attribute__((noreturn)) void ending_lose_lock(const char *path);

// A check may end this process in another way. The one that was added last comes first.
typedef void ending_check(const char *message);
void ending_add_check(ending_check *check);

#endif
