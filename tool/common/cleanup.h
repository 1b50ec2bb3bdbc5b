// Leaves no process and no file behind, whether the program returns, fails or is interrupted.
//
// From the first use of this module, signals that would end the program are held back, and take
// effect in cleanup_await_signal or at exit. So there are no handlers, and nothing races with them.
#ifndef RESIL_TOOL_CLEANUP_H
#define RESIL_TOOL_CLEANUP_H

#include <signal.h>

void cleanup_begin(void);

// Puts the signals back as the program found them; for a child that is about to exec.
void cleanup_release_signals(void);

// Waits up to `seconds` for SIGCHLD or a held signal. Returns its number, or 0.
int cleanup_await_signal(double seconds, siginfo_t *details);

// A path in this process's private temporary directory. The caller frees it.
char *cleanup_scratch_path(const char *name);

// Removes the file at exit, unless cleanup_keep is called first. Only a regular file is removed.
void cleanup_remove_later(const char *path);
void cleanup_keep(const char *path);

// Ends every process that this one started, directly or not.
void cleanup_end_descendants(void);

// Cleans up and dies of the signal, so that a shell or make sees an interruption.
_Noreturn void cleanup_die_of(int signal_number);

#endif
