// Shared by scan.c, which finds the pointers, and pointers.c, which decides what becomes of each.
#ifndef RESIL_STATE_SCANNER_H
#define RESIL_STATE_SCANNER_H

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
    const struct type *pointee; // of a typed pointer
    bool answered_for;          // a serializer or a skip clause covers the foreign pointers here
};

enum pointer_use { POINTER_TYPED, POINTER_KEY, POINTER_GUESSED, POINTER_GUESSED_QUIETLY };

// `value` is what `slot` holds: not null, and not in the program's heap.
void pointers_judge(struct scanner *scanner, char *slot, void *value, enum pointer_use use);
void pointers_note_resource(struct scanner *scanner, char *slot, size_t size);
// Writes "the variable `x`" or the like.
const char *pointers_describe_place(const struct scanner *scanner, char *text, size_t size);

#endif
