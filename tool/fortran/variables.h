// Chooses which variables in scope the head of a loop must show to the runtime, and how.
#ifndef RESIL_FORTRAN_VARIABLES_H
#define RESIL_FORTRAN_VARIABLES_H

#include "fortran/construct.h"
#include "fortran/scope.h"

enum access {
    ACCESS_COPY,       // a scalar that can stay in a register
    ACCESS_ADDRESS,    // its own bytes
    ACCESS_CONTIGUOUS, // the same, if it has no gaps
    ACCESS_START,      // only its address is known
    ACCESS_DESCRIPTOR, // of an allocatable or a pointer
};

struct variable {
    const char *name, *procedure;
    enum access access;
    char *description; // its type and shape, for people
    char *declaration; // a type for the copy; or a type and attributes for the descriptor's dummy
    int rank;
    size_t descriptor_size;
    bool is_referent; // it lies elsewhere, as a dummy does
    bool is_optional, is_implicit, is_of_numbers, has_deferred_length;
};

// A construct with all that is known of it.
struct site {
    const struct construct *construct;
    const struct source_line *line;
    const char *procedure;
    bool is_in_program; // as opposed to a procedure
    bool is_nested;
    bool is_counter_implicit;
    struct words undeclared_callbacks;
    struct buffer variables;
};

// The name of the call that marks the construct of that number in the dump. The caller frees it.
char *variables_mark(size_t number);

// Ends the program, with the cause, if a variable cannot be saved.
struct site variables_choose(const struct source *source, const struct construct *construct,
                             const char *dump, size_t number);

#endif
