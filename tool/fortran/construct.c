#include "fortran/construct.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static const char *code_of(const struct source *source, size_t statement) {
    const struct statement *found =
        statement < source_statement_count(source) ? source_statement(source, statement) : NULL;
    return found && !found->is_directive ? found->code : "";
}

// Keeps the end labels of the DO loops that are open after the statement. Several may share one.
static void follow_loops(const struct source *source, size_t statement, struct buffer *open) {
    struct do_statement loop = syntax_read_do(code_of(source, statement));
    int label = source_statement(source, statement)->label;
    size_t before = open->size;
    while (label && open->size && *(int *)(open->data + open->size - sizeof label) == label)
        open->size -= sizeof label;
    if (loop.kind != NOT_A_DO)
        BUFFER_PUSH(open, int, loop.end_label);
    else if (open->size && open->size == before && syntax_is(code_of(source, statement), "enddo"))
        open->size -= sizeof label;
}

size_t construct_end_of_do(const struct source *source, size_t statement) {
    SCOPED_BUFFER(open);
    for (; statement < source_statement_count(source); statement++) {
        follow_loops(source, statement, &open);
        if (!open.size)
            return statement;
    }
    return 0;
}

static size_t end_of_block(const struct source *source, size_t statement) {
    for (int depth = 0; statement < source_statement_count(source); statement++) {
        const char *code = code_of(source, statement);
        depth += syntax_is(code, "block") - syntax_is(code, "endblock");
        if (!depth)
            return statement;
    }
    return 0;
}

static size_t find_end_directive(const struct source *source, size_t directive) {
    int depth = 0;
    for (size_t at = directive; at < source_statement_count(source); at++) {
        const char *code = code_of(source, at);
        if (text_equal(code, "end") || text_equal(code, "contains") ||
            syntax_is(code, "endprogram") || syntax_is(code, "endsubroutine") ||
            syntax_is(code, "endfunction"))
            return 0;
        if (!source_statement(source, at)->is_directive)
            continue;
        enum directive_kind kind = clauses_read(source, at).kind;
        depth += (kind == DIRECTIVE_REGION) - (kind == DIRECTIVE_END_REGION);
        if (!depth)
            return at;
    }
    return 0;
}

static size_t end_of_region(const struct source *source, size_t directive) {
    size_t last = find_end_directive(source, directive);
    const char *next = code_of(source, directive + 1);
    if (!last && syntax_is(next, "block"))
        last = end_of_block(source, directive + 1);
    else if (!last && syntax_read_do(next).kind != NOT_A_DO)
        last = construct_end_of_do(source, directive + 1);
    if (!last)
        source_refuse(source, directive,
                      "this region has no end; close it with '!$resil end region', or put a BLOCK "
                      "or a DO loop after the directive");
    return last;
}

static size_t end_of_loop(const struct source *source, const struct construct *construct) {
    if (construct->loop.kind == NOT_A_DO)
        source_refuse(source, construct->directive,
                      "'!$resil loop' must be followed by a DO statement");
    if (construct->loop.kind == DO_CONCURRENT)
        source_refuse(
            source, construct->directive,
            "the iterations of DO CONCURRENT have no order to resume in; mark the loop around it");
    size_t last = construct_end_of_do(source, construct->directive + 1);
    if (!last)
        source_refuse(source, construct->directive,
                      "the end of this loop is not in the file; it must not be in an INCLUDE file");
    return last;
}

// The code that follows the construct must not land outside a loop that ends with it.
static void check_nesting(const struct source *source, const struct construct *construct) {
    SCOPED_BUFFER(open);
    size_t depth = 0;
    for (size_t at = 0; at <= construct->last; at++) {
        follow_loops(source, at, &open);
        depth = at == construct->directive ? open.size : depth;
        if (at > construct->directive &&
            (open.size < depth || (at == construct->last && open.size > depth)))
            source_refuse(
                source, construct->directive,
                "what this marks does not end inside the DO loop around it, or shares its "
                "last statement; give each loop an END DO of its own");
    }
}

static bool is_inside(const struct source *source, const struct construct *construct,
                      const char *code, const struct jump *jump) {
    size_t length = jump->target.end - jump->target.start;
    bool is_loop = construct->clauses.kind == DIRECTIVE_LOOP;
    for (size_t at = construct->directive + 1; at <= construct->last; at++) {
        const char *other = code_of(source, at);
        if (jump->kind == JUMP_TO_LABEL
                ? source_statement(source, at)->label ==
                          strtol(code + jump->span.start, NULL, 10) &&
                      !(is_loop && at == construct->directive + 1)
                : length && syntax_construct_name(other).end == length &&
                      strncmp(other, code + jump->target.start, length) == 0)
            return true;
    }
    return false;
}

static void find_ways_out(const struct source *source, struct construct *construct) {
    SCOPED_BUFFER(open);
    SCOPED_BUFFER(jumps);
    for (size_t at = construct->directive + 1; at <= construct->last; at++) {
        const char *code = code_of(source, at);
        jumps.size = 0;
        syntax_find_jumps(code, &jumps);
        BUFFER_EACH(&jumps, const struct jump, jump) {
            if (jump->kind == JUMP_TO_VARIABLE)
                source_refuse(
                    source, at,
                    "Resil cannot tell where an assigned GO TO leads; use a computed one");
            bool is_of_inner_do = jump->kind == JUMP_EXIT_OR_CYCLE &&
                                  jump->target.start == jump->target.end && open.size;
            if (!is_of_inner_do && !is_inside(source, construct, code, jump))
                BUFFER_PUSH(&construct->ways_out, struct way_out, at, *jump);
        }
        follow_loops(source, at, &open);
    }
}

static bool ends_any(const struct buffer *constructs, size_t statement) {
    BUFFER_EACH(constructs, const struct construct, construct)
        if (construct->last == statement)
            return true;
    return false;
}

struct buffer constructs_find(const struct source *source) {
    struct buffer constructs = {0};
    for (size_t at = 0; at < source_statement_count(source); at++) {
        if (!source_statement(source, at)->is_directive)
            continue;
        struct construct construct = {.clauses = clauses_read(source, at), .directive = at};
        enum directive_kind kind = construct.clauses.kind;
        if (kind == DIRECTIVE_END_REGION && !ends_any(&constructs, at))
            source_refuse(source, at, "no '!$resil region' is open here");
        if (kind == DIRECTIVE_END_REGION || kind == DIRECTIVE_END_LOOP)
            continue;
        if (kind == DIRECTIVE_LOOP)
            construct.loop = syntax_read_do(code_of(source, at + 1));
        construct.last =
            kind == DIRECTIVE_LOOP ? end_of_loop(source, &construct) : end_of_region(source, at);
        check_nesting(source, &construct);
        find_ways_out(source, &construct);
        buffer_append(&constructs, &construct, sizeof construct);
    }
    return constructs;
}
