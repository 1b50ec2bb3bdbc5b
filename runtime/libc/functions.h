// What Resil does about each function of the C library. The table is functions.def.
#ifndef RESIL_LIBC_FUNCTIONS_H
#define RESIL_LIBC_FUNCTIONS_H

#include <stddef.h>

enum libc_class {
    LIBC_STATELESS,  // keeps no state that a result depends on
    LIBC_MATH,       // the same, and comes in several floating types
    LIBC_INTERPOSED, // libresil exports it and each of its aliases
    LIBC_INDIRECT,   // handled through what it calls, or what a checkpoint reads back or audits
    LIBC_LOOKUP,     // the same, and newly loaded libraries are inspected before it runs
    LIBC_REFUSED,
};

struct libc_group {
    enum libc_class class;
    const char *names;  // separated by single spaces
    const char *reason; // these two only if refused
    const char *cure;
};

struct libc_function {
    const struct libc_group *group; // null if the function is unknown
    const char *base;               // its name in the group, so it does not end with a null
    size_t base_length;
};

// `symbol` may be an alias, such as __open64_2. Safe in any thread and inside malloc.
struct libc_function libc_function_of(const char *symbol);

// Null past the last.
const struct libc_group *libc_group_at(size_t index);

#endif
