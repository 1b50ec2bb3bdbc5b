// What the functions that stand in for the C library's have in common.
#ifndef RESIL_STAGE_INTERPOSE_H
#define RESIL_STAGE_INTERPOSE_H

#include "stage/client/walk.h"

// Defines a function under the name of one of the C library's, whatever its headers make of that.
#define INTERPOSE(type, name, ...)                                                                 \
    __attribute__((visibility("default"))) type staged_##name(__VA_ARGS__) __asm__(#name);         \
    type staged_##name(__VA_ARGS__)
// The same function has a second name, with 64 or from an older C library.
#define INTERPOSE_ALSO(other, name)                                                                \
    __attribute__((visibility("default"),                                                          \
                   alias(#name))) extern __typeof__(staged_##name) staged_##other __asm__(#other)

// Takes the parentheses off a list that was one argument of a macro.
#define LIST(...) __VA_ARGS__

// The function that this one stands in for.
#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static void *_Atomic next;                                                                 \
        (__typeof__(&staged_##name))interpose_next(&next, #name);                                  \
    })
void *interpose_next(void *_Atomic *known, const char *name);

// In Python, any directory may be examined.
enum purpose { TO_OPEN, TO_RESOLVE, TO_EXAMINE };

// Walks to the path if it is one that may be served for the purpose; else it is DIRECT. Sets errno
// only if it is MISSING.
enum finding interpose_find(int directory, const char *path, enum purpose purpose, bool follows,
                            struct place *place);

#endif
