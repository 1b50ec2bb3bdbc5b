// The flags in the table of options, each of which sets a RESIL_ variable.
#ifndef RESIL_COMMANDS_SETTINGS_H
#define RESIL_COMMANDS_SETTINGS_H

#include "common/words.h"

#include <stdbool.h>

struct settings {
    const char *family; // only the flags that begin so are taken
    char **given;       // for each row of the table, the value so far
};

// Ends the program on a bad value.
bool settings_take(struct settings *settings, char ***cursor);
// Sets the variables, frees the settings, and returns the flags that were given.
struct words settings_export(struct settings *settings);

void settings_print_flag(const char *usage, const char *help);
void settings_print_one(const char *flag);
// With their variables and defaults, by topic.
void settings_print_help(const char *family);

#endif
