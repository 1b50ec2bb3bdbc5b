// The DO loops that `resil suggest` counts: those that make a call outside their inner loops.
#ifndef RESIL_FORTRAN_PROBES_H
#define RESIL_FORTRAN_PROBES_H

#include "fortran/source.h"

struct probe {
    size_t statement;
    const char *procedure; // NULL in a main program without a name
};

struct buffer probes_find(const struct source *source);

#endif
