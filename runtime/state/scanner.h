// Shared by scan.c, which finds the pointers, and pointers.c, which decides what becomes of each.
#ifndef RESIL_STATE_SCANNER_H
#define RESIL_STATE_SCANNER_H

#include "state/areas.h"
#include "state/scan.h"

struct scanner {
    struct landmarks landmarks;
    const struct anchors *anchors;
    struct anchors *new_anchors; // set on arrival only
    struct findings *findings;

    // What is being scanned, for messages.
    const char *variable; // null in the heap
    const struct type *block_type;
    const char *field;
    bool is_in_mpi_object;
    const struct type *pointee; // of a typed pointer
    bool answered_for;          // a serializer or a skip clause covers the foreign pointers here
};

enum pointer_use {
    POINTER_TYPED,
    POINTER_KEY,
    // The others are words of untyped memory, which may as well be numbers.
    POINTER_GUESSED,
    POINTER_GUESSED_QUIETLY,
    POINTER_IN_CLOSURE,
    POINTER_IN_LIBRARY, // is never changed
    POINTER_IN_SET_UP,  // the same, and its place is left alone unless all lies as it did
};

// `value` is what `slot` holds: not null, and not in the program's heap.
void pointers_judge(struct scanner *scanner, char *slot, void *value, enum pointer_use use);
void pointers_note_resource(struct scanner *scanner, char *slot, size_t size);
// Judges each word that looks like an address.
void pointers_guess(struct scanner *scanner, struct range range, enum pointer_use use);
// Lists the ranges that such a word can point into.
void pointers_begin(const struct scanner *scanner);

// These are in scan_untyped.c, and come before and after the heap.
void scan_untyped_begin(struct scanner *scanner);
void scan_untyped_variables(struct scanner *scanner);

// No system maps anything below or above these.
#define LOWEST_ADDRESS ((uintptr_t)1 << 16)
#define HIGHEST_ADDRESS ((uintptr_t)1 << 48)

// Whether it may be an address that differs in another process.
static inline bool pointers_is_candidate(const void *value) {
    return (uintptr_t)value - LOWEST_ADDRESS < HIGHEST_ADDRESS - LOWEST_ADDRESS &&
           !heap_contains(value) && !area_holds(AREA_OF_STACKS, AREAS_END, value);
}

// Writes "the variable `x`" or the like.
const char *pointers_describe_place(const struct scanner *scanner, char *text, size_t size);

#endif
