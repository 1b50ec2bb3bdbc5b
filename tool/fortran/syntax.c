#include "fortran/syntax.h"

#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

size_t syntax_skip_name(const char *code, size_t at) {
    if (!isalpha((unsigned char)code[at]))
        return at;
    while (isalnum((unsigned char)code[at]) || code[at] == '_' || code[at] == '$')
        at++;
    return at;
}

size_t syntax_find_outside(const char *code, struct span span, const char *characters) {
    int depth = 0;
    for (size_t at = span.start; at < span.end; at++) {
        if (!depth && strchr(characters, code[at]))
            return at;
        depth += (code[at] == '(' || code[at] == '[') - (code[at] == ')' || code[at] == ']');
    }
    return span.end;
}

static struct span rest_of(const char *code, size_t at) {
    return (struct span){at, at + strlen(code + at)};
}

size_t syntax_skip_parentheses(const char *code, size_t at) {
    if (code[at] != '(')
        return 0;
    size_t end = syntax_find_outside(code, rest_of(code, at + 1), ")");
    return code[end] ? end + 1 : 0;
}

static bool is_assignment(const char *code, size_t at) {
    return code[syntax_find_outside(code, rest_of(code, at), "=")];
}

struct span syntax_construct_name(const char *code) {
    size_t end = syntax_skip_name(code, 0);
    return (struct span){0, end && code[end] == ':' && code[end + 1] != ':' ? end : 0};
}

static size_t after_construct_name(const char *code) {
    size_t end = syntax_construct_name(code).end;
    return end ? end + 1 : 0;
}

static enum do_kind read_range(const char *code, size_t at, struct do_statement *loop) {
    loop->variable = (struct span){at, syntax_skip_name(code, at)};
    at = loop->variable.end;
    if (at == loop->variable.start || code[at] != '=')
        return NOT_A_DO;
    for (int i = 0; i < 3 && code[at]; at = loop->range[i++].end)
        loop->range[i] =
            (struct span){at + 1, syntax_find_outside(code, rest_of(code, at + 1), ",")};
    return loop->range[1].end ? DO_COUNTED : NOT_A_DO;
}

struct do_statement syntax_read_do(const char *code) {
    struct do_statement loop = {.kind = NOT_A_DO};
    size_t at = after_construct_name(code);
    if (!text_starts_with(code + at, "do"))
        return loop;
    at += strlen("do");
    loop.end_label = (int)strtol(isdigit((unsigned char)code[at]) ? code + at : "", NULL, 10);
    at += strspn(code + at, DIGITS);
    at += code[at] == ',';
    bool has_sign = is_assignment(code, at);
    if (!code[at]) {
        loop.kind = DO_FOREVER;
    } else if (!has_sign && text_starts_with(code + at, "while(")) {
        loop.kind = DO_WHILE;
        loop.condition = rest_of(code, at + strlen("while"));
    } else if (!has_sign && text_starts_with(code + at, "concurrent(")) {
        loop.kind = DO_CONCURRENT;
    } else {
        loop.kind = read_range(code, at, &loop);
    }
    return loop;
}

bool syntax_is(const char *code, const char *keyword) {
    size_t at = after_construct_name(code);
    if (!text_starts_with(code + at, keyword))
        return false;
    at += strlen(keyword);
    return !code[text_starts_with(keyword, "end") ? syntax_skip_name(code, at) : at];
}

static size_t add_label(const char *code, size_t at, struct buffer *jumps) {
    size_t end = at + strspn(code + at, DIGITS);
    if (end > at && strchr(",)", code[end]))
        BUFFER_PUSH(jumps, struct jump, JUMP_TO_LABEL, {at, end}, {0, 0});
    return end;
}

static void add_list_of_labels(const char *code, size_t at, struct buffer *jumps) {
    while (code[at = add_label(code, at, jumps)] == ',')
        at++;
}

// Adds the labels that follow one of the prefixes, at the start of an item of the list at `at`.
static void add_labels_after(const char *code, size_t at, const char *const *prefixes,
                             struct buffer *jumps) {
    for (; code[at] == '(' || code[at] == ',';
         at = syntax_find_outside(code, rest_of(code, at + 1), ",)"))
        for (const char *const *prefix = prefixes; *prefix; prefix++)
            if (text_starts_with(code + at + 1, *prefix))
                add_label(code, at + 1 + strlen(*prefix), jumps);
}

static void add_jumps_of_call(const char *code, size_t at, struct buffer *jumps) {
    for (size_t list = at; code[at = syntax_find_outside(code, rest_of(code, list), "(")];) {
        add_labels_after(code, at, (const char *[]){"*", "&", NULL}, jumps);
        if (!(list = syntax_skip_parentheses(code, at)))
            return;
    }
}

void syntax_find_jumps(const char *code, struct buffer *jumps) {
    size_t at = text_starts_with(code, "if(") ? syntax_skip_parentheses(code, strlen("if")) : 0;
    // The action may be an arithmetic IF.
    size_t inner = at && text_starts_with(code + at, "if(")
                       ? syntax_skip_parentheses(code, at + strlen("if"))
                       : 0;
    at = inner ? inner : at;
    const char *action = code + at;
    if (is_assignment(code, at))
        return;
    if (at && isdigit((unsigned char)*action)) {
        add_list_of_labels(code, at, jumps);
    } else if (text_starts_with(action, "goto")) {
        size_t target = at + strlen("goto");
        if (isalpha((unsigned char)code[target]))
            BUFFER_PUSH(jumps, struct jump, JUMP_TO_VARIABLE, rest_of(code, at), {0, 0});
        add_list_of_labels(code, target + (code[target] == '('), jumps);
    } else if (syntax_construct_name(code).end) {
        return;
    } else if (text_starts_with(action, "return")) {
        BUFFER_PUSH(jumps, struct jump, JUMP_RETURN, rest_of(code, at), {0, 0});
    } else if (text_starts_with(action, "exit") || text_starts_with(action, "cycle")) {
        BUFFER_PUSH(jumps, struct jump, JUMP_EXIT_OR_CYCLE, rest_of(code, at),
                    rest_of(code, at + strlen(*action == 'e' ? "exit" : "cycle")));
    } else if (text_starts_with(action, "call")) {
        add_jumps_of_call(code, at, jumps);
    } else {
        add_labels_after(code, syntax_skip_name(code, at),
                         (const char *[]){"err=", "end=", "eor=", NULL}, jumps);
    }
}
