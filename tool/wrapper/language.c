#include "wrapper/language.h"

#include "common/paths.h"
#include "common/text.h"

static const struct language languages[] = {
    {"c", {".c"}, false, false},
    {"cpp-output", {".i"}, false, true},
    {"c++", {".cpp", ".cc", ".cxx", ".C", ".c++", ".cp", ".CPP"}, true, false},
    {"c++-cpp-output", {".ii"}, true, true},
};

enum { LANGUAGE_COUNT = sizeof languages / sizeof *languages };

const struct language *language_with(bool is_cxx, bool is_preprocessed) {
    const struct language *language = languages;
    while (language->is_cxx != is_cxx || language->is_preprocessed != is_preprocessed)
        language++;
    return language;
}

const struct language *language_named(const char *name) {
    for (size_t i = 0; i < LANGUAGE_COUNT; i++)
        if (text_equal(name, languages[i].name))
            return &languages[i];
    return NULL;
}

const struct language *language_of_file(const char *path, bool cxx_driver) {
    for (size_t i = 0; i < LANGUAGE_COUNT; i++)
        for (const char *const *suffix = languages[i].suffixes; *suffix; suffix++)
            if (text_equal(path_suffix(path), *suffix))
                return language_with(languages[i].is_cxx || cxx_driver,
                                     languages[i].is_preprocessed);
    return NULL;
}
