// Strings and whole files. The caller frees every `char *` that is returned.
#ifndef RESIL_TOOL_TEXT_H
#define RESIL_TOOL_TEXT_H

#include <stdbool.h>
#include <stdio.h>

__attribute__((format(printf, 1, 2), returns_nonnull)) char *text_format(const char *format, ...);
bool text_equal(const char *left, const char *right);
bool text_starts_with(const char *text, const char *prefix);

// Returns the start of the line after the one at `line`, or the end of the text.
const char *text_next_line(const char *line);
const char *text_skip_byte_order_mark(const char *text);

// Fills `text` with `size` random hexadecimal digits, an even number of them, and a NUL.
void text_make_token(char *text, size_t size);

// The variable's value, or NULL if it is unset or empty.
const char *text_from_environment(const char *variable);

char *text_read_file(const char *path, size_t *size);

// These end the program if the file cannot be read or written.
char *text_must_read(const char *path, size_t *size);
FILE *text_create(const char *path);
void text_close(FILE *stream, const char *path);

#endif
