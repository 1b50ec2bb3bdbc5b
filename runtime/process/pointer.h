// A word that the program has given to the C library: an address, or a number in the guise of one.
#ifndef RESIL_PROCESS_POINTER_H
#define RESIL_PROCESS_POINTER_H

#include "state/location.h"

// A number is stored as nowhere, with its value as the offset.
struct location pointer_save(const struct landmarks *landmarks, const void *pointer);
void pointer_append(struct buffer *image, const struct landmarks *landmarks, const void *pointer);
// Gives `own` for an address that means nothing to another process.
void *pointer_restore(const struct landmarks *landmarks, struct location saved, const void *own);
void pointer_visit(const struct location_visitor *visitor, const struct location *saved);

// Whether it leads into memory that is not saved, such as a block of a library's.
bool pointer_is_foreign(const void *pointer);
bool pointer_was_foreign(struct location saved);

// Whether it leads into the program's heap, variables, constants or stack.
bool pointer_is_into_program(const void *pointer);

#endif
