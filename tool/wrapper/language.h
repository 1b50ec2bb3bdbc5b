// The languages that Resil instruments.
#ifndef RESIL_WRAPPER_LANGUAGE_H
#define RESIL_WRAPPER_LANGUAGE_H

#include <stdbool.h>

enum driver { DRIVER_C, DRIVER_CXX, DRIVER_FORTRAN };

struct language {
    const char *name; // as -x has it
    const char *suffixes[10];
    bool is_cxx;
    bool is_preprocessed;
    bool is_fortran;
};

// These return NULL for any other language. A C++ driver takes `.c` for C++, and only
// Fortran's driver instruments Fortran.
const struct language *language_named(const char *name, enum driver driver);
const struct language *language_of_file(const char *path, enum driver driver);

const struct language *language_with(bool is_cxx, bool is_preprocessed);

#endif
