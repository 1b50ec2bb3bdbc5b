// Leaves no process and no file behind, whether the program returns, fails or is interrupted.
//
// From the first use of this module, signals that would end the program are held back, and take
// effect in cleanup_await_signal or at exit. So there are no handlers, and nothing races with them.
#ifndef RESIL_TOOL_CLEANUP_H
#define RESIL_TOOL_CLEANUP_H

#include <signal.h>
#include <stdbool.h>

void cleanup_begin(void);

// The signals that the program found blocked; for a child that is about to exec.
sigset_t cleanup_original_mask(void);

// Waits up to `seconds` for SIGCHLD or a held signal. Returns its number, or 0.
int cleanup_await_signal(double seconds, siginfo_t *details);

// A path in this process's private temporary directory. The caller frees it.
char *cleanup_scratch_path(const char *name);

// Removes the file at exit, unless cleanup_keep is called first. Only a regular file is removed.
void cleanup_remove_later(const char *path);
// The same for a directory that this process made, with all that it holds.
void cleanup_remove_tree_later(const char *path);
void cleanup_keep(const char *path);

// Exempts the present children from the two calls below. A shell gives a program children that it
// never started, as with `> >(tee log)`.
void cleanup_spare_children(void);
// The same for all that have given themselves this name.
void cleanup_spare_named(const char *name);

// Ends every process that this one started, directly or not.
void cleanup_end_descendants(void);
// The same with SIGKILL at once. Returns false if some process has outlasted it.
bool cleanup_kill_descendants(void);

// Cleans up and dies of the signal, so that a shell or make sees an interruption.
_Noreturn void cleanup_die_of(int signal_number);

#endif
