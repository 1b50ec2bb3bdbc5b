// Reads the flags in a launcher's command. They may have one dash or two, and a value after an
// equals sign or in the next word.
#ifndef RESIL_SUPERVISOR_LAUNCHER_FLAGS_H
#define RESIL_SUPERVISOR_LAUNCHER_FLAGS_H

#include "common/words.h"

// Whether the word is the flag of that name, which is given without dashes.
bool launcher_flag_is(const char *word, const char *name);

// The value of the flag in word `*at`, which is moved to the word that ends with it; or NULL.
char *launcher_flag_value(const struct words *command, size_t *at);

// The same for the first flag of that name in the command.
char *launcher_flag_find(const struct words *command, const char *name, size_t *at);

#endif
