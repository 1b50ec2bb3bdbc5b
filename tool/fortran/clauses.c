#include "fortran/clauses.h"

#include "common/spelling.h"
#include "common/text.h"
#include "fortran/syntax.h"
#include "options/options.h"

#include <stdlib.h>
#include <string.h>

struct reading {
    const struct source *source;
    size_t statement;
    const char *code;
};

#define REFUSE(reading, ...) source_refuse((reading)->source, (reading)->statement, __VA_ARGS__)

static char *text_of(const struct reading *reading, struct span span) {
    return text_format("%.*s", (int)(span.end - span.start), reading->code + span.start);
}

static void take_items(const struct reading *reading, struct span list, struct words *items) {
    for (; list.start <= list.end; list.start++) {
        struct span item = {list.start, syntax_find_outside(reading->code, list, ",")};
        if (syntax_skip_name(reading->code, item.start) == item.start)
            REFUSE(reading, "expected a variable or a section, as in skip(work, a(1:n))");
        words_adopt(items, text_of(reading, item));
        list.start = item.end;
    }
}

static void take_once(const struct reading *reading, const char *clause, struct span value,
                      char **text) {
    if (*text)
        REFUSE(reading, "the clause '%s' is given twice; keep one", clause);
    *text = text_of(reading, value);
    if (!text_equal(clause, "every") && (!**text || (*text)[syntax_skip_name(*text, 0)]))
        REFUSE(reading, "the clause '%s' takes one name", clause);
}

static void take_clause(const struct reading *reading, const char *clause, struct span value,
                        struct clauses *clauses) {
    struct words known = {0};
    WORDS_ADD(&known, "name", "every", "on_survivor", "on_replacement", "skip", "keep");
    char **texts[] = {&clauses->name, &clauses->every, &clauses->on_survivor,
                      &clauses->on_replacement};
    if (!words_contain(&known, clause))
        REFUSE(reading, "unknown clause '%s'%s", clause, spelling_hint(clause, &known));
    if (!value.end)
        REFUSE(reading, "the clause '%s' needs its value in parentheses", clause);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        if (text_equal(clause, known.items[i]))
            take_once(reading, clause, value, texts[i]);
    if (text_equal(clause, "skip") || text_equal(clause, "keep"))
        take_items(reading, value, *clause == 's' ? &clauses->skipped : &clauses->kept);
    words_free(&known);
}

struct clauses clauses_read(const struct source *source, size_t statement) {
    static const char *const names[] = {"loop", "region", "endregion", "endloop"};
    struct reading reading = {source, statement, source_statement(source, statement)->code};
    struct clauses clauses = {0};
    while (!text_starts_with(reading.code, names[clauses.kind]))
        if (clauses.kind++ == DIRECTIVE_END_LOOP)
            REFUSE(&reading, "expected 'loop', 'region' or 'end region' after '!$resil'");
    for (size_t at = strlen(names[clauses.kind]); reading.code[at];) {
        at += reading.code[at] == ',';
        size_t open = syntax_skip_name(reading.code, at);
        size_t end = syntax_skip_parentheses(reading.code, open);
        char *clause =
            text_of(&reading, (struct span){at, open > at ? open : strlen(reading.code)});
        take_clause(&reading, clause, (struct span){open + 1, end ? end - 1 : 0}, &clauses);
        free(clause);
        at = end;
    }
    if (clauses.every && clauses.kind != DIRECTIVE_LOOP)
        REFUSE(&reading, "a region takes a checkpoint at each entry, so it has no 'every'");
    if (clauses.every && !options_parse_interval(clauses.every, &(struct interval){0}))
        REFUSE(&reading,
               "bad interval '%s'; expected iterations, a time such as 30s or 10m, or auto",
               clauses.every);
    return clauses;
}
