// The scanf family, for the blocks that %ms, %m[ and %mc allocate: they become the caller's.
#include "base/context.h"
#include "libc/allocation.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

struct format {
    const char *at;
    size_t unit;   // the size of its characters
    bool is_gnu89; // %as stands for %ms
};

struct conversion {
    size_t position; // of its argument, from 1; 0 for the next
    size_t width;
    bool is_assigned, allocates, is_wide;
    wchar_t letter;
};

static wchar_t peek(const struct format *format, size_t ahead) {
    return format->unit == 1 ? format->at[ahead] : ((const wchar_t *)format->at)[ahead];
}

static wchar_t take(struct format *format) {
    wchar_t next = peek(format, 0);
    format->at += next ? format->unit : 0;
    return next;
}

static bool take_if(struct format *format, const wchar_t *any) {
    return peek(format, 0) && wcschr(any, peek(format, 0)) && take(format);
}

static size_t take_number(struct format *format) {
    size_t number = 0;
    while (peek(format, 0) >= '0' && peek(format, 0) <= '9')
        number = number * 10 + (size_t)(take(format) - '0');
    return number;
}

// What follows a percent sign.
static struct conversion take_conversion(struct format *format) {
    struct conversion conversion = {.width = take_number(format), .is_assigned = true};
    if (take_if(format, L"$"))
        conversion.position = conversion.width;
    if (conversion.position || !conversion.width) {
        for (; peek(format, 0) && wcschr(L"*'I", peek(format, 0)); take(format))
            conversion.is_assigned &= peek(format, 0) != '*';
        conversion.width = take_number(format);
    }
    conversion.allocates =
        take_if(format, L"m") || (format->is_gnu89 && peek(format, 0) == 'a' && peek(format, 1) &&
                                  wcschr(L"sS[", peek(format, 1)) && take(format));
    conversion.is_wide = take_if(format, L"l");
    if (take_if(format, L"w")) // C23's %w32d and %wf32d
        take_if(format, L"f");
    while (take_if(format, L"hlqLjzt0123456789"))
        continue;
    conversion.letter = take(format);
    conversion.is_wide |= conversion.letter == 'S' || conversion.letter == 'C';
    conversion.is_assigned &= conversion.letter != '%';
    if (conversion.letter == '[') {
        take_if(format, L"^");
        take(format); // even a bracket
        while (peek(format, 0) && take(format) != ']')
            continue;
    }
    return conversion;
}

static size_t size_of_result(const struct conversion *conversion, const void *block) {
    if (conversion->letter == 'c' || conversion->letter == 'C')
        return (conversion->width ? conversion->width : 1) *
               (conversion->is_wide ? sizeof(wchar_t) : MB_CUR_MAX);
    return conversion->is_wide ? (wcslen(block) + 1) * sizeof(wchar_t) : strlen(block) + 1;
}

static void **argument_at(va_list arguments, size_t position) {
    va_list rest;
    va_copy(rest, arguments);
    void *argument = NULL;
    while (position--)
        argument = va_arg(rest, void *);
    va_end(rest);
    return (void **)argument;
}

// The first `assigned` conversions have succeeded.
static void hand_over(struct format format, int assigned, va_list arguments, const void *caller) {
    // Nearly every format has neither letter, and is not worth parsing a second time.
    if (format.unit == 1 && !strpbrk(format.at, format.is_gnu89 ? "ma" : "m"))
        return;
    size_t used = 0;
    while (assigned > 0 && peek(&format, 0)) {
        if (take(&format) != '%')
            continue;
        struct conversion conversion = take_conversion(&format);
        if (!conversion.is_assigned)
            continue;
        size_t position = conversion.position ? conversion.position : ++used;
        assigned -= conversion.letter != 'n';
        if (conversion.allocates) {
            void **result = argument_at(arguments, position);
            *result = allocation_hand_over(*result, size_of_result(&conversion, *result), caller);
        }
    }
}

// The headers rename these functions, so each is defined under a label.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make definitions
#define EXPORT_AS(name, ...)                                                                       \
    int own_##name(__VA_ARGS__) __asm__(#name);                                                    \
    RESIL_EXPORT int own_##name(__VA_ARGS__)

#define SCAN_LIST(scan, source)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int assigned = scan(source, format, arguments, CALLER);                                        \
    va_end(arguments);                                                                             \
    return assigned;

// The forms with a list and with a va_list, for one kind of source.
#define SCANNERS(listed, packed, source_type, character, is_gnu89)                                 \
    static int scan_##packed(source_type source, const character *format, va_list arguments,       \
                             const void *caller) {                                                 \
        static void *next;                                                                         \
        int (*scan)(source_type, const character *, va_list) =                                     \
            __extension__(__typeof__(scan))(next ? next : context_next_symbol(#packed, &next));    \
        va_list copy;                                                                              \
        va_copy(copy, arguments);                                                                  \
        int assigned = scan(source, format, copy);                                                 \
        va_end(copy);                                                                              \
        hand_over((struct format){(const char *)format, sizeof *format, is_gnu89}, assigned,       \
                  arguments, caller);                                                              \
        return assigned;                                                                           \
    }                                                                                              \
    EXPORT_AS(packed, source_type source, const character *format, va_list arguments) {            \
        return scan_##packed(source, format, arguments, CALLER);                                   \
    }                                                                                              \
    EXPORT_AS(listed, source_type source, const character *format, ...) {                          \
        SCAN_LIST(scan_##packed, source)                                                           \
    }

#define INPUT_SCANNERS(listed, packed, of_stream, character)                                       \
    EXPORT_AS(packed, const character *format, va_list arguments) {                                \
        return scan_##of_stream(stdin, format, arguments, CALLER);                                 \
    }                                                                                              \
    EXPORT_AS(listed, const character *format, ...) {                                              \
        SCAN_LIST(scan_##of_stream, stdin)                                                         \
    }

#define FAMILY(prefix, is_gnu89)                                                                   \
    SCANNERS(prefix##fscanf, prefix##vfscanf, FILE *, char, is_gnu89)                              \
    SCANNERS(prefix##sscanf, prefix##vsscanf, const char *, char, is_gnu89)                        \
    SCANNERS(prefix##fwscanf, prefix##vfwscanf, FILE *, wchar_t, is_gnu89)                         \
    SCANNERS(prefix##swscanf, prefix##vswscanf, const wchar_t *, wchar_t, is_gnu89)                \
    INPUT_SCANNERS(prefix##scanf, prefix##vscanf, prefix##vfscanf, char)                           \
    INPUT_SCANNERS(prefix##wscanf, prefix##vwscanf, prefix##vfwscanf, wchar_t)
// NOLINTEND(bugprone-macro-parentheses)

FAMILY(, true)
FAMILY(__isoc99_, false)
#if __GLIBC_PREREQ(2, 38)
FAMILY(__isoc23_, false)
#endif
