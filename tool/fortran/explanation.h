// What `resil explain` says of a Fortran source, in the form that the instrumenter gives for C.
#ifndef RESIL_FORTRAN_EXPLANATION_H
#define RESIL_FORTRAN_EXPLANATION_H

#include "fortran/variables.h"

// Without sites, it suggests loops.
void explanation_write(const struct source *source, const struct buffer *sites, const char *path);

#endif
