// Functions that allocate their result. The block becomes their caller's, not the C library's, so
// that it is saved or audited like one from the caller's own malloc.
#undef _FORTIFY_SOURCE // this file defines what the fortified headers would

#include "base/context.h"
#include "libc/allocation.h"

#include <argz.h>
#include <envz.h>
#include <execinfo.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

// Only for functions that allocate nothing for the C library to keep.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make a definition
#define ALLOCATES(type, name, parameters, ...)                                                     \
    RESIL_EXPORT type name parameters {                                                            \
        __typeof__(&(name)) next = NEXT(name);                                                     \
        ALLOCATING_FOR(CALLER);                                                                    \
        return next(__VA_ARGS__);                                                                  \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
ALLOCATES(wchar_t *, wcsdup, (const wchar_t *text), text)
ALLOCATES(void *, reallocarray, (void *block, size_t count, size_t size), block, count, size)
ALLOCATES(char *, get_current_dir_name, (void), )
ALLOCATES(char **, backtrace_symbols, (void *const *frames, int count), frames, count)
ALLOCATES(int, hcreate_r, (size_t count, struct hsearch_data *table), count, table)
ALLOCATES(error_t, argz_create, (char *const words[], char **argz, size_t *size), words, argz, size)
ALLOCATES(error_t, argz_create_sep, (const char *text, int separator, char **argz, size_t *size),
          text, separator, argz, size)
ALLOCATES(error_t, argz_add, (char **argz, size_t *size, const char *word), argz, size, word)
ALLOCATES(error_t, argz_add_sep, (char **argz, size_t *size, const char *text, int separator),
          argz, size, text, separator)
ALLOCATES(error_t, argz_append, (char **argz, size_t *size, const char *more, size_t more_size),
          argz, size, more, more_size)
ALLOCATES(error_t, argz_insert, (char **argz, size_t *size, char *before, const char *word),
          argz, size, before, word)
ALLOCATES(error_t, argz_replace,
          (char **argz, size_t *size, const char *old, const char *with, unsigned *count),
          argz, size, old, with, count)
ALLOCATES(error_t, envz_add, (char **envz, size_t *size, const char *name, const char *value),
          envz, size, name, value)
ALLOCATES(error_t, envz_merge,
          (char **envz, size_t *size, const char *more, size_t more_size, int override),
          envz, size, more, more_size, override)
// clang-format on

struct sought_key {
    const void *key;
    __compar_fn_t compare;
};

// The program's comparison may call the C library, which then allocates for itself.
static int compare_sought(const void *argument, const void *other) {
    const struct sought_key *sought = argument;
    ALLOCATING_FOR(NULL);
    return sought->compare(sought->key, other);
}

// A node begins with its key.
RESIL_EXPORT void *tsearch(const void *key, void **root, __compar_fn_t compare) {
    __typeof__(&tsearch) next = NEXT(tsearch);
    struct sought_key sought = {key, compare};
    ALLOCATING_FOR(CALLER);
    const void **node = (const void **)next(&sought, root, compare_sought);
    if (node && *node == &sought)
        *node = key;
    return (void *)node;
}

// The rest may make the C library load a locale's tables or buffer a stream, so their result is
// handed over afterwards.

static int hand_over_text(char **text, int length, const void *caller) {
    if (length < 0)
        return length;
    *text = allocation_hand_over(*text, (size_t)length + 1, caller);
    return *text ? length : -1;
}

static ssize_t read_line(char **line, size_t *capacity, int delimiter, FILE *stream,
                         const void *caller) {
    const char *before = line ? *line : NULL;
    ssize_t length = NEXT(getdelim)(line, capacity, delimiter, stream);
    if (!line || !*line || *line == before)
        return length;
    *line = allocation_hand_over(*line, *capacity, caller);
    return *line ? length : -1;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the C library's names
int __vasprintf_chk(char **text, int level, const char *format, va_list arguments);
int __asprintf_chk(char **text, int level, const char *format, ...);

RESIL_EXPORT int vasprintf(char **text, const char *format, va_list arguments) {
    return hand_over_text(text, NEXT(vasprintf)(text, format, arguments), CALLER);
}

RESIL_EXPORT int __vasprintf_chk(char **text, int level, const char *format, va_list arguments) {
    return hand_over_text(text, NEXT(__vasprintf_chk)(text, level, format, arguments), CALLER);
}

RESIL_EXPORT int asprintf(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = NEXT(vasprintf)(text, format, arguments);
    va_end(arguments);
    return hand_over_text(text, length, CALLER);
}

RESIL_EXPORT int __asprintf_chk(char **text, int level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = NEXT(__vasprintf_chk)(text, level, format, arguments);
    va_end(arguments);
    return hand_over_text(text, length, CALLER);
}

RESIL_EXPORT ssize_t getdelim(char **line, size_t *capacity, int delimiter, FILE *stream) {
    return read_line(line, capacity, delimiter, stream, CALLER);
}

RESIL_EXPORT ssize_t __getdelim(char **line, size_t *capacity, int delimiter, FILE *stream) {
    return read_line(line, capacity, delimiter, stream, CALLER);
}
// NOLINTEND(bugprone-reserved-identifier)

// The header defines getline inline.
ssize_t own_getline(char **line, size_t *capacity, FILE *stream) __asm__("getline");

RESIL_EXPORT ssize_t own_getline(char **line, size_t *capacity, FILE *stream) {
    return read_line(line, capacity, '\n', stream, CALLER);
}
