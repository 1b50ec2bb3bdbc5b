// Writes in C what tells the runtime of an object's variables, types and loops.
#ifndef RESIL_FORTRAN_TABLES_H
#define RESIL_FORTRAN_TABLES_H

#include "fortran/object.h"

struct table_request {
    const char *source; // its path
    const struct buffer *sites;
    bool has_stack_arrays;
};

// `edits` gets the arguments with which objcopy makes the object fit the tables.
void tables_write(struct object *object, struct table_request request, const char *path,
                  struct words *edits);

#endif
