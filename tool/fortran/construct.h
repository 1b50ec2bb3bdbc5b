// A marked loop or region: which statements it has, and by which it is left.
#ifndef RESIL_FORTRAN_CONSTRUCT_H
#define RESIL_FORTRAN_CONSTRUCT_H

#include "fortran/clauses.h"
#include "fortran/syntax.h"

struct way_out {
    size_t statement;
    struct jump jump;
};

struct construct {
    struct clauses clauses;
    size_t directive, last;   // statements
    struct do_statement loop; // of the statement after the directive, unless this is a region
    struct buffer ways_out;
};

// In the order of their directives. Ends the program, with the cause, if one is misplaced.
struct buffer constructs_find(const struct source *source);

// The last statement of the DO loop that begins with this one, or 0 if it has no end.
size_t construct_end_of_do(const struct source *source, size_t statement);

#endif
