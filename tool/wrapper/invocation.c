#include "wrapper/invocation.h"

#include "common/cleanup.h"
#include "common/fail.h"

#include <stdlib.h>

// A child does the reading, so that Ctrl-C is noticed while a terminal gives nothing.
static char *copy_standard_input(void) {
    char *copy = cleanup_scratch_path("stdin");
    struct words command = {0};
    words_add(&command, "cat");
    if (process_run(&command, (struct redirection){.output = copy}) != 0)
        fail("cannot copy standard input to %s", copy);
    words_free(&command);
    return copy;
}

void invocation_init(struct invocation *invocation, struct backend backend,
                     const struct words *arguments) {
    *invocation = (struct invocation){.backend = backend};
    command_line_parse(&invocation->line, arguments, backend.driver);
    if (invocation->line.reads_standard_input)
        invocation->standard_input = copy_standard_input();
}

void invocation_free(struct invocation *invocation) {
    words_free(&invocation->backend.command);
    command_line_free(&invocation->line);
    free(invocation->standard_input);
}

struct words invocation_command(const struct invocation *invocation, unsigned steps) {
    struct words command = {0};
    words_extend(&command, &invocation->backend.command);
    command_line_add_options(&invocation->line, steps, &command);
    if (steps & (STEP_PREPROCESS | STEP_WARN))
        backend_add_header_flags(&command);
    return command;
}

pid_t invocation_start(const struct invocation *invocation, struct words *command,
                       const char *output, const char *errors) {
    pid_t child = process_start(command, (struct redirection){.input = invocation->standard_input,
                                                              .output = output,
                                                              .errors = errors});
    words_free(command);
    return child;
}

int invocation_run(const struct invocation *invocation, struct words *command, const char *output,
                   const char *errors) {
    return process_wait(invocation_start(invocation, command, output, errors));
}
