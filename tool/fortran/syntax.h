// The few kinds of statement that matter to a loop. Each function reads a statement's `code`, which
// has no blanks, and gives places in it.
#ifndef RESIL_FORTRAN_SYNTAX_H
#define RESIL_FORTRAN_SYNTAX_H

#include "base/buffer.h"

struct span {
    size_t start, end;
};

// The place after the name that begins at `at`.
size_t syntax_skip_name(const char *code, size_t at);
// The place after the parenthesis that closes the one at `at`, or 0 if none does.
size_t syntax_skip_parentheses(const char *code, size_t at);
// The first of the characters outside all brackets, or the end of the span.
size_t syntax_find_outside(const char *code, struct span span, const char *characters);

// Of the construct that the statement begins; empty if it has none.
struct span syntax_construct_name(const char *code);

enum do_kind { NOT_A_DO, DO_FOREVER, DO_WHILE, DO_COUNTED, DO_CONCURRENT };

struct do_statement {
    enum do_kind kind;
    int end_label; // 0 if it ends with END DO
    struct span variable, condition;
    struct span range[3]; // the step is empty unless it is given
};

struct do_statement syntax_read_do(const char *code);

// Whether the statement is `keyword`, with at most a construct's name before it or after it.
bool syntax_is(const char *code, const char *keyword);

enum jump_kind { JUMP_TO_LABEL, JUMP_RETURN, JUMP_EXIT_OR_CYCLE, JUMP_TO_VARIABLE };

struct jump {
    enum jump_kind kind;
    struct span span;   // the label, or else the whole jump
    struct span target; // a construct's name, which may be empty
};

// Appends every way in which the statement may jump.
void syntax_find_jumps(const char *code, struct buffer *jumps);

#endif
