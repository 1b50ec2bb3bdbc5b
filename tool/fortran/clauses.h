// The words of a `!$resil` directive.
#ifndef RESIL_FORTRAN_CLAUSES_H
#define RESIL_FORTRAN_CLAUSES_H

#include "common/words.h"
#include "fortran/source.h"

enum directive_kind { DIRECTIVE_LOOP, DIRECTIVE_REGION, DIRECTIVE_END_REGION, DIRECTIVE_END_LOOP };

// A text is NULL if its clause is not given.
struct clauses {
    enum directive_kind kind;
    char *name, *every, *on_survivor, *on_replacement;
    struct words skipped, kept;
};

// Ends the program, with the cause, if the statement is no sound directive.
struct clauses clauses_read(const struct source *source, size_t statement);

#endif
