// Numbers by their bytes and their form, for the runtime and the tools alike.
#ifndef RESIL_BASE_SCALARS_H
#define RESIL_BASE_SCALARS_H

#include <stdbool.h>
#include <stddef.h>

// The first letters of the shapes in docs/internals/format.md, and some more.
enum form {
    FORM_SIGNED = 'i',
    FORM_UNSIGNED = 'u',
    FORM_REAL = 'f',
    FORM_COMPLEX = 'z',
    FORM_CHARACTER = 'c',
    FORM_BOOLEAN = 'b',
    FORM_ARRAY = '[',
    FORM_BOUNDED = '(',    // an array of Fortran's, with bounds that are known
    FORM_DESCRIPTOR = 'D', // the same, allocatable or a pointer
    FORM_RECORD = '{',
    FORM_UNION = '|',
    FORM_VECTOR = 'v',
    FORM_STRING = 's',
    FORM_POINTER = '*',
    FORM_TEXT = 't',     // an array of characters, taken whole
    FORM_WORDS = '?',    // nothing is known of its parts
    FORM_RESOURCE = '!', // is not restored
};

enum { SCALAR_TEXT_SIZE = 96 };

// Leaves out the padding of a `long double`.
bool scalar_is_same(enum form form, size_t size, const char *left, const char *right);
// With enough digits to tell any two values apart.
void scalar_write(enum form form, size_t size, const char *bytes, char text[SCALAR_TEXT_SIZE]);

#endif
