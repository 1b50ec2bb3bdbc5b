// Reads a compilation database, compile_commands.json.
#ifndef RESIL_COMMANDS_COMPILE_COMMANDS_H
#define RESIL_COMMANDS_COMPILE_COMMANDS_H

#include "common/words.h"

// Adds to `command` the words that compile `source`, the compiler first, and returns the directory
// to run them in, for the caller to free. `build` is the database or its directory. If there is no
// such command, says why and ends the program.
char *compile_commands_find(const char *build, const char *source, struct words *command);

#endif
