// What is in scope at one statement, by the dump that gfortran writes for -fdump-fortran-original.
// The dump has no line numbers, so the statement is a call that stands nowhere else.
#ifndef RESIL_FORTRAN_SCOPE_H
#define RESIL_FORTRAN_SCOPE_H

#include "base/buffer.h"
#include "common/words.h"

// The texts are the dump's own, and empty if it has none.
struct symbol {
    char *name, *original_name;
    char *type, *attributes, *array, *result;
    const char *namespace, *procedure;
    bool is_of_host, is_of_module;
};

struct scope {
    struct buffer symbols; // the innermost last
    const char *procedure;
    struct words counters; // of the DO loops around the statement
    bool is_nested;        // in a construct that may keep values of its own
    bool is_parallel;
};

// Returns false if the dump has no call of that name, or is not of a known form.
bool scope_read(const char *dump, const char *call, struct scope *scope);

// The innermost of that name, or NULL.
const struct symbol *scope_find(const struct scope *scope, const char *name);

// Whether the word is among the attributes, as in "DUMMY(IN)" or "POINTER".
bool symbol_has(const struct symbol *symbol, const char *attribute);

#endif
