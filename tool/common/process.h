// Runs other programs. A status is as a shell gives it: the exit code, or 128 plus the signal.
#ifndef RESIL_TOOL_PROCESS_H
#define RESIL_TOOL_PROCESS_H

#include "common/words.h"

#include <stdbool.h>
#include <sys/types.h>

// Files for the standard streams; NULL inherits the stream.
struct redirection {
    const char *input;
    const char *output;
    const char *errors;
    // Open descriptors to use in place of files; 0 for none.
    int input_descriptor;
    int output_descriptor;
    int errors_descriptor;
};

// The child gets SIGTERM if this process dies. With RESIL_VERBOSE set, the command is printed.
pid_t process_start(const struct words *command, struct redirection files);

// How a child stands to signals.
struct signal_setup {
    bool blocks_warnings; // SIGTERM and SIGUSR1
    bool has_own_group;
    int orphan_signal; // what it gets if this process dies
};

pid_t process_start_with(const struct words *command, struct redirection files,
                         struct signal_setup signals);

// Blocks or unblocks SIGTERM and SIGUSR1, as `how` tells sigprocmask.
void process_mask_warnings(int how);

// Moves a new descriptor clear of the standard streams, one of which this program may have been
// started without, and closes it on exec. Fails for a negative one, with the message of errno.
int process_private_descriptor(int descriptor);

// Forks a process that is to outlast this one, and returns true in it. It is a grandchild, so the
// program finds no child that it did not start. It has a session of its own and no descriptor but
// `kept`: the launcher signals a rank's whole group, and waits for whoever holds its streams.
// Returns false in the caller, with errno 0 unless the fork has failed.
bool process_fork_daemon(int kept);
// Raises the limit, as far as that is allowed.
void process_allow_descriptors(size_t count);

// Whether the child has ended, and if so with what status.
bool process_poll(pid_t child, int *status);

// Returns the child's status. An interruption ends this program, after cleaning up.
int process_wait(pid_t child);

int process_run(const struct words *command, struct redirection files);
// Runs the command with no input, and frees it. Returns its output, for the caller to free.
char *process_capture(struct words *command, bool with_errors, int *status);

#endif
