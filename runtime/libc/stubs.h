// Numbered entry points that fit any function. Each asks stub_target where to go, and jumps there
// with the caller's arguments and return address untouched.
#ifndef RESIL_LIBC_STUBS_H
#define RESIL_LIBC_STUBS_H

#include <stddef.h>
#include <stdint.h>

#define STUB_COUNT 4096

const void *stub_address(size_t number);

// The user of the stubs defines this.
void *stub_target(uintptr_t first_argument, size_t number, const void *caller);

#endif
