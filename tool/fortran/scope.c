#include "fortran/scope.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

// A procedure or a construct that is open.
struct level {
    const char *procedure; // NULL for a construct
    const char *closing;   // how a construct's last line begins
    char *counter;
    size_t indent, first_symbol;
};

struct reading {
    struct buffer levels;
    struct scope *scope;
};

bool symbol_has(const struct symbol *symbol, const char *attribute) {
    size_t length = strlen(attribute);
    for (const char *at = symbol->attributes; (at = strstr(at, attribute)); at++)
        if ((at == symbol->attributes || at[-1] == ' ') && strchr(" (", at[length]))
            return true;
    return false;
}

const struct symbol *scope_find(const struct scope *scope, const char *name) {
    const struct symbol *found = NULL;
    BUFFER_EACH(&scope->symbols, const struct symbol, symbol)
        found = text_equal(symbol->name, name) ? symbol : found;
    return found;
}

static struct level *top(const struct reading *reading) {
    size_t count = BUFFER_COUNT(&reading->levels, struct level);
    return count ? BUFFER_AT(&reading->levels, struct level, count - 1) : NULL;
}

static void open_level(struct reading *reading, struct level level) {
    level.first_symbol = BUFFER_COUNT(&reading->scope->symbols, struct symbol);
    buffer_append(&reading->levels, &level, sizeof level);
}

static void close_level(struct reading *reading) {
    reading->scope->symbols.size = top(reading)->first_symbol * sizeof(struct symbol);
    reading->levels.size -= sizeof(struct level);
}

// An interface's namespace stands among the symbols, and only the indentation shows its end.
static void close_procedures(struct reading *reading, size_t indent, bool with_constructs) {
    while (top(reading) && (top(reading)->procedure || with_constructs) &&
           top(reading)->indent >= indent)
        close_level(reading);
}

static char *between(const char *line, const char *before, const char *after) {
    const char *start = strstr(line, before);
    start = start ? start + strlen(before) : "";
    return text_format("%.*s", (int)strcspn(start, after), start);
}

static char *in_parentheses(const char *line) {
    const char *start = strchr(line, '('), *end = strrchr(line, ')');
    return text_format("%.*s", start && end > start ? (int)(end - start - 1) : 0,
                       start ? start + 1 : "");
}

// The symbols of a BLOCK are in a namespace that is named after its label.
static void add_symbol(struct reading *reading, const char *line) {
    if (strstr(line, " from namespace "))
        line = "";
    BUFFER_PUSH(&reading->scope->symbols, struct symbol, between(line, "symtree: '", "'"),
                between(line, "symbol: '", "'"), "", "", "", "",
                .namespace = top(reading)->procedure);
}

static bool describe_symbol(struct reading *reading, const char *line) {
    size_t count = BUFFER_COUNT(&reading->scope->symbols, struct symbol);
    if (count == top(reading)->first_symbol)
        return false;
    struct symbol *symbol = BUFFER_AT(&reading->scope->symbols, struct symbol, count - 1);
    char **text = text_starts_with(line, "type spec :")   ? &symbol->type
                  : text_starts_with(line, "attributes:") ? &symbol->attributes
                  : text_starts_with(line, "Array spec:") ? &symbol->array
                                                          : NULL;
    if (text && !**text)
        *text = in_parentheses(line);
    if (text_starts_with(line, "result: "))
        symbol->result = between(line, "result: ", " ");
    // The data of a class is its first component.
    if (text_starts_with(line, "(_data (DERIVED ") && !*symbol->result)
        symbol->result = between(line, "DERIVED ", ")");
    return text;
}

static bool begins_with_word(const char *line, const char *word) {
    return text_starts_with(line, word) && strchr(" (", line[strlen(word)]);
}

static void follow_constructs(struct reading *reading, const char *line, size_t indent) {
    static const char *const kinds[][2] = {{"DO", "END DO"},
                                           {"BLOCK", "END BLOCK"},
                                           {"ASSOCIATE", "END ASSOCIATE"},
                                           {"SELECT", "END SELECT"},
                                           {"!$OMP PARALLEL", "!$OMP END PARALLEL"}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (begins_with_word(line, kinds[i][0]))
            open_level(reading, (struct level){.closing = kinds[i][1],
                                               .indent = indent,
                                               .counter = !i && !begins_with_word(line, "DO WHILE")
                                                              ? between(line, ":", "=")
                                                              : NULL});
        for (size_t at = BUFFER_COUNT(&reading->levels, struct level);
             begins_with_word(line, kinds[i][1]) && at--;)
            if (BUFFER_AT(&reading->levels, struct level, at)->closing == kinds[i][1]) {
                while (BUFFER_COUNT(&reading->levels, struct level) > at)
                    close_level(reading);
                break;
            }
    }
}

static void conclude(const struct reading *reading) {
    struct scope *scope = reading->scope;
    BUFFER_EACH(&reading->levels, const struct level, level) {
        scope->procedure = level->procedure ? level->procedure : scope->procedure;
        scope->is_nested = !level->procedure;
        scope->is_parallel |= level->closing && *level->closing == '!';
        if (level->counter)
            words_add(&scope->counters, level->counter);
        for (size_t i = level->first_symbol; i < BUFFER_COUNT(&scope->symbols, struct symbol); i++)
            BUFFER_AT(&scope->symbols, struct symbol, i)->procedure = scope->procedure;
    }
    const char *outermost = BUFFER_AT(&reading->levels, struct level, 0)->procedure;
    bool is_module = false;
    BUFFER_EACH(&scope->symbols, const struct symbol, symbol)
        is_module |= symbol->procedure == outermost && text_equal(symbol->name, outermost) &&
                     symbol_has(symbol, "MODULE");
    BUFFER_EACH(&scope->symbols, struct symbol, symbol) {
        symbol->is_of_host = symbol->procedure != scope->procedure;
        symbol->is_of_module = is_module && symbol->procedure == outermost;
    }
}

// Returns whether the line is the call.
static bool read_line(struct reading *reading, const char *line, const char *call) {
    bool has_label = *line >= '0' && *line <= '9';
    size_t indent = strspn(line, " 0123456789");
    line += indent;
    if (text_starts_with(line, "procedure name = ")) {
        close_procedures(reading, indent, true);
        open_level(reading, (struct level){between(line, "= ", " "), .indent = indent});
        return false;
    }
    bool is_call =
        text_starts_with(line, "CALL ") && begins_with_word(line + strlen("CALL "), call);
    if (!has_label && (is_call || text_starts_with(line, "symtree: ") || text_equal(line, "code:")))
        close_procedures(reading, indent, false);
    if (!top(reading))
        return false;
    if (text_starts_with(line, "symtree: "))
        add_symbol(reading, line);
    else if (!describe_symbol(reading, line))
        follow_constructs(reading, line, indent);
    return is_call;
}

bool scope_read(const char *dump, const char *call, struct scope *scope) {
    *scope = (struct scope){0};
    struct reading reading = {.scope = scope};
    bool is_found = false;
    for (; *dump && !is_found; dump = text_next_line(dump)) {
        char *line = text_format("%.*s", (int)strcspn(dump, "\n"), dump);
        is_found = read_line(&reading, line, call);
        free(line);
    }
    // A dump of another form would have hidden the call's own symbol too.
    const struct symbol *own = is_found ? scope_find(scope, call) : NULL;
    is_found = own && symbol_has(own, "SUBROUTINE");
    if (is_found)
        conclude(&reading);
    buffer_release(&reading.levels);
    return is_found;
}
