#include "wrapper/language.h"

#include "common/paths.h"
#include "common/text.h"

static const struct language languages[] = {
    {"c", {".c"}, false, false, false},
    {"cpp-output", {".i"}, false, true, false},
    {"c++", {".cpp", ".cc", ".cxx", ".C", ".c++", ".cp", ".CPP"}, true, false, false},
    {"c++-cpp-output", {".ii"}, true, true, false},
    {"f77", {".f", ".for", ".ftn"}, false, true, true},
    {"f77-cpp-input", {".F", ".FOR", ".FTN", ".fpp", ".FPP"}, false, false, true},
    {"f95", {".f90", ".f95", ".f03", ".f08"}, false, true, true},
    {"f95-cpp-input", {".F90", ".F95", ".F03", ".F08"}, false, false, true},
};

enum { LANGUAGE_COUNT = sizeof languages / sizeof *languages };

const struct language *language_with(bool is_cxx, bool is_preprocessed) {
    const struct language *language = languages;
    while (language->is_cxx != is_cxx || language->is_preprocessed != is_preprocessed)
        language++;
    return language;
}

static const struct language *for_driver(const struct language *language, enum driver driver) {
    return language->is_fortran && driver != DRIVER_FORTRAN ? NULL : language;
}

const struct language *language_named(const char *name, enum driver driver) {
    for (size_t i = 0; i < LANGUAGE_COUNT; i++)
        if (text_equal(name, languages[i].name))
            return for_driver(&languages[i], driver);
    return NULL;
}

const struct language *language_of_file(const char *path, enum driver driver) {
    for (const struct language *language = languages; language < languages + LANGUAGE_COUNT;
         language++)
        for (const char *const *suffix = language->suffixes; *suffix; suffix++)
            if (text_equal(path_suffix(path), *suffix))
                return driver == DRIVER_CXX && !language->is_fortran
                           ? language_with(true, language->is_preprocessed)
                           : for_driver(language, driver);
    return NULL;
}
