// What an executable asks of its shared libraries.
#ifndef RESIL_SUPERVISOR_IMPORTS_H
#define RESIL_SUPERVISOR_IMPORTS_H

#include <stdbool.h>

// Whether any word of the command names an executable that has this dynamic symbol. The program may
// follow a wrapper such as `env` or `numactl`.
bool imports_include(char *const *command, const char *symbol);

#endif
