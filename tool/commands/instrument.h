// Runs the instrumenter on one source file, for `resil instrument` and `resil explain`.
#ifndef RESIL_COMMANDS_INSTRUMENT_H
#define RESIL_COMMANDS_INSTRUMENT_H

#include <stdbool.h>

struct instrument_request {
    const char *source;
    const char *output;
    const char *build; // holds compile_commands.json; may be NULL
    char **flags;
    bool explains;
};

// Returns an exit status.
int instrument_carry_out(const struct instrument_request *request);

#endif
