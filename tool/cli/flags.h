// Reads the flags of a subcommand.
#ifndef RESIL_CLI_FLAGS_H
#define RESIL_CLI_FLAGS_H

#include <stdbool.h>

bool flags_is_help(const char *word);

// If the word at `*cursor` is `flag`, as `FLAG VALUE`, `--flag=VALUE` or `-fVALUE`, moves the
// cursor past it and returns the value. Otherwise returns NULL.
const char *flags_take(char ***cursor, const char *flag);
// The same for a flag that needs no value, and then has the value "1".
const char *flags_take_switch(char ***cursor, const char *flag);

#endif
