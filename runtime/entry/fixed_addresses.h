// Gives the executable, its libraries, the stack and main's arguments the same addresses in every
// process, so that no pointer to them needs to be found.
#ifndef RESIL_ENTRY_FIXED_ADDRESSES_H
#define RESIL_ENTRY_FIXED_ADDRESSES_H

#include <stdbool.h>
#include <stddef.h>

// Starts the program anew without address randomisation, unless that is off already. Returns
// whether it is off. It must come before every constructor.
bool fixed_addresses_start(void);

// How far the stack must grow from `frame`, so that main's frame does not depend on the
// environment.
size_t fixed_addresses_stack_padding(const void *frame);

// A copy of `argv`, with its strings.
char **fixed_addresses_copy_arguments(int argc, char **argv);

#endif
