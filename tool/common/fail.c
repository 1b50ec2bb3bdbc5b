#include "common/fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

// One write for the whole line, so that the jobs of `make -j` do not interleave.
__attribute__((format(printf, 1, 0))) static void say_list(const char *format, va_list arguments) {
    char message[4096];
    vsnprintf(message, sizeof message, format, arguments);
    fprintf(stderr, "resil: %s\n", message);
}

void say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void fail_usage(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
    exit(EXIT_USAGE);
}

void *allocated(void *allocation) {
    if (!allocation)
        fail("out of memory");
    return allocation;
}
