// A Fortran source as lines, and as the statements and directives that they hold.
#ifndef RESIL_FORTRAN_SOURCE_H
#define RESIL_FORTRAN_SOURCE_H

#include "base/buffer.h"

struct source_form {
    bool is_fixed;
    size_t columns;  // of a fixed form; 0 if there is no limit
    bool has_openmp; // so lines that begin with !$ are code
};

struct source_line {
    const char *text;
    const char *file; // as a line marker has it, in quotes
    int number;
};

struct statement {
    size_t first_line, last_line;
    int label; // 0 for none
    bool is_directive;
    char *text;       // without label, comments and continuation marks; of a directive, its words
    char *code;       // the same in lower case, without blanks and with empty strings
    size_t *position; // in `text`, of each character of `code` and of its end
};

struct source {
    struct source_form form;
    const char *name; // in quotes
    struct buffer lines, statements;
};

// Whether the text may hold a directive.
bool source_is_marked(const char *text, size_t size);

// The lines point into `text`, which may have the preprocessor's line markers.
struct source source_read(char *text, const char *path, struct source_form form);

static inline const struct statement *source_statement(const struct source *source, size_t index) {
    return BUFFER_AT(&source->statements, const struct statement, index);
}

static inline size_t source_statement_count(const struct source *source) {
    return BUFFER_COUNT(&source->statements, struct statement);
}

const struct source_line *source_line_of(const struct source *source, size_t statement);
// The file's name as it is written outside a line marker. The caller frees it.
char *source_file_name(const struct source_line *line);
// The reverse.
char *source_quote(const char *path);

// Reports an error at the statement, as a compiler would, and ends the program.
__attribute__((format(printf, 3, 4))) _Noreturn void
source_refuse(const struct source *source, size_t statement, const char *format, ...);

#endif
