// One call of the wrapper: what was asked, and of which compiler.
#ifndef RESIL_WRAPPER_INVOCATION_H
#define RESIL_WRAPPER_INVOCATION_H

#include "common/process.h"
#include "wrapper/backend.h"
#include "wrapper/command_line.h"

struct invocation {
    struct backend backend;
    struct command_line line;
    char *standard_input; // a copy, since several steps read it; NULL if it is not an input
    bool explains;        // the instrumenter is to describe the unit instead
};

// Takes over `backend`.
void invocation_init(struct invocation *invocation, struct backend backend,
                     const struct words *arguments);
void invocation_free(struct invocation *invocation);

// The back end with the user's options for `steps`, and Resil's headers if they read the source.
struct words invocation_command(const struct invocation *invocation, unsigned steps);

// Starts `command` and frees it. `output` and `errors` are files, or NULL to inherit the stream.
pid_t invocation_start(const struct invocation *invocation, struct words *command,
                       const char *output, const char *errors);
int invocation_run(const struct invocation *invocation, struct words *command, const char *output,
                   const char *errors);

#endif
