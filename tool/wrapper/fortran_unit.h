// Takes one Fortran source to an object. Only a source with a directive needs the first line.
//
//     source --check--> the user's diagnostics;  --mark--> gfortran's dump --rewrite--> text
//     text --compile--> object --describe--> tables in C --compile, join--> object
#ifndef RESIL_WRAPPER_FORTRAN_UNIT_H
#define RESIL_WRAPPER_FORTRAN_UNIT_H

#include "wrapper/unit.h"

// As unit_compile and unit_instrument.
int fortran_unit_compile(const struct invocation *invocation, const struct argument *source,
                         enum product product, const char *output);
int fortran_unit_instrument(const struct invocation *invocation, const struct argument *source,
                            const char *output);

#endif
