// Messages, and allocation that cannot fail. These programs are short-lived: an error ends them.
#ifndef RESIL_TOOL_FAIL_H
#define RESIL_TOOL_FAIL_H

#include <stddef.h>

enum { EXIT_USAGE = 2 };

// Each prints one line, beginning with "resil:", on standard error.
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);
__attribute__((format(printf, 1, 2))) _Noreturn void fail(const char *format, ...);
__attribute__((format(printf, 1, 2))) _Noreturn void fail_usage(const char *format, ...);

// Returns `allocation` unless it is NULL.
__attribute__((returns_nonnull)) void *allocated(void *allocation);

#endif
