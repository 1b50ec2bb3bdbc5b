#include "fortran/probes.h"

#include "common/text.h"
#include "fortran/construct.h"

#include <stdlib.h>
#include <string.h>

struct heading {
    char *name;
    bool is_pure;
};

// The name is NULL unless the statement begins a program or a procedure.
static struct heading read_heading(const struct statement *statement) {
    struct heading heading = {0};
    char *text = text_format("%s", statement->text), *rest = text;
    bool is_impure = false, is_named_next = false;
    if (text_starts_with(statement->code, "end") || strpbrk(statement->code, ":"))
        *rest = '\0';
    for (const char *word; !heading.name && (word = strsep(&rest, " \t()"));) {
        if (*word && is_named_next && syntax_skip_name(word, 0) == strlen(word))
            heading.name = text_format("%s", word);
        else if (*word)
            is_named_next = !strcasecmp(word, "subroutine") || !strcasecmp(word, "function") ||
                            !strcasecmp(word, "program");
        heading.is_pure |= !strcasecmp(word, "pure") || !strcasecmp(word, "elemental");
        is_impure |= !strcasecmp(word, "impure");
    }
    heading.is_pure &= !is_impure;
    free(text);
    return heading;
}

static bool is_call(const char *code) {
    size_t start = text_starts_with(code, "if(") ? syntax_skip_parentheses(code, strlen("if")) : 0;
    return text_starts_with(code + start, "call") &&
           !code[syntax_find_outside(code, (struct span){start, strlen(code)}, "=")];
}

static bool makes_call(const struct source *source, size_t loop) {
    size_t last = construct_end_of_do(source, loop);
    for (size_t at = loop + 1; at <= last; at++) {
        const char *code = source_statement(source, at)->code;
        if (is_call(code))
            return true;
        if (syntax_read_do(code).kind != NOT_A_DO)
            at = construct_end_of_do(source, at);
    }
    return false;
}

// Such a comment is about the loop that follows, and about those nested in it.
static bool has_compiler_directive(const struct source *source, size_t statement) {
    size_t after = statement ? source_statement(source, statement - 1)->last_line + 1 : 0;
    bool has = false;
    for (size_t at = after; at < source_statement(source, statement)->first_line; at++) {
        const char *line = BUFFER_AT(&source->lines, const struct source_line, at)->text;
        has |= strcasestr(line, "$omp") || strcasestr(line, "$acc") || strcasestr(line, "gcc$");
    }
    return has;
}

struct buffer probes_find(const struct source *source) {
    struct buffer probes = {0};
    struct heading procedure = {0};
    int interfaces = 0;
    for (size_t at = 0; at < source_statement_count(source); at++) {
        const struct statement *statement = source_statement(source, at);
        const char *code = statement->code;
        interfaces += (syntax_is(code, "interface") || text_equal(code, "abstractinterface") ||
                       text_starts_with(code, "interfaceoperator(") ||
                       text_starts_with(code, "interfaceassignment(")) -
                      text_starts_with(code, "endinterface");
        struct heading heading = interfaces > 0 ? (struct heading){0} : read_heading(statement);
        procedure = heading.name ? heading : procedure;
        enum do_kind kind = syntax_read_do(code).kind;
        size_t last = kind == NOT_A_DO ? 0 : construct_end_of_do(source, at);
        if (last &&
            (procedure.is_pure || kind == DO_CONCURRENT || has_compiler_directive(source, at)))
            at = last;
        else if (last && makes_call(source, at))
            BUFFER_PUSH(&probes, struct probe, at, procedure.name);
    }
    return probes;
}
