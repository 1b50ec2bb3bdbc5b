// The languages that Resil instruments.
#ifndef RESIL_WRAPPER_LANGUAGE_H
#define RESIL_WRAPPER_LANGUAGE_H

#include <stdbool.h>

struct language {
    const char *name; // as -x has it
    const char *suffixes[8];
    bool is_cxx;
    bool is_preprocessed;
};

// These return NULL for any other language. A C++ driver takes `.c` for C++.
const struct language *language_named(const char *name);
const struct language *language_of_file(const char *path, bool cxx_driver);

const struct language *language_with(bool is_cxx, bool is_preprocessed);

#endif
