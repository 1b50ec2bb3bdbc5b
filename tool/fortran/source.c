#include "fortran/source.h"

#include "common/fail.h"
#include "common/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define SENTINEL "$resil"

enum { LABEL_COLUMNS = 5, CODE_COLUMN = 6 };

struct joiner {
    struct source *source;
    struct buffer text;
    size_t first_line, last_line;
    char quote; // of the string that is open
    bool is_directive;
    bool goes_on; // the last line ended with an ampersand
};

bool source_is_marked(const char *text, size_t size) {
    for (const char *at = text; (at = memchr(at, '$', size - (size_t)(at - text))); at++)
        if (strncasecmp(at, SENTINEL, strlen(SENTINEL)) == 0)
            return true;
    return false;
}

char *source_quote(const char *path) {
    struct buffer name = {0};
    buffer_print(&name, "\"");
    for (; *path; path++)
        buffer_print(&name, *path == '"' || *path == '\\' ? "\\%c" : "%c", *path);
    buffer_print(&name, "\"");
    return name.data;
}

char *source_file_name(const struct source_line *line) {
    char *name = text_format("%s", line->file), *end = name;
    for (const char *at = line->file + 1; *at && *at != '"'; at++) {
        // Clang writes each byte outside ASCII in octal.
        if (*at == '\\' && strspn(at + 1, "01234567") >= 3) {
            *end++ = (char)strtol((char[]){at[1], at[2], at[3], '\0'}, NULL, 8);
            at += 3;
            continue;
        }
        at += *at == '\\' && at[1];
        *end++ = *at;
    }
    *end = '\0';
    return name;
}

static void split_lines(struct source *source, char *text) {
    struct source_line next = {NULL, source->name, 1};
    text += text_skip_byte_order_mark(text) - text;
    for (char *line; (line = strsep(&text, "\n"));) {
        line[strcspn(line, "\r")] = '\0';
        char *end = line, *name = *line == '#' ? strchr(line, '"') : NULL;
        long number = name ? strtol(line + strspn(line, "# line"), &end, 10) : 0;
        if (name && end + 1 == name && strrchr(name, '"') > name) {
            strrchr(name, '"')[1] = '\0';
            next = (struct source_line){NULL, name, (int)number};
            continue;
        }
        next.text = line;
        buffer_append(&source->lines, &next, sizeof next);
        next.number++;
    }
}

static void squeeze(struct statement *statement) {
    size_t length = strlen(statement->text), used = 0;
    statement->code = allocated(calloc(length + 1, 1));
    statement->position = allocated(calloc(length + 1, sizeof(size_t)));
    char quote = 0;
    for (size_t at = 0; at < length; at++) {
        char character = statement->text[at];
        bool is_kept = quote ? character == quote : !isspace((unsigned char)character);
        if (quote ? character == quote : character == '\'' || character == '"')
            quote = (char)(quote ? 0 : character);
        if (is_kept) {
            statement->position[used] = at;
            statement->code[used++] = (char)tolower((unsigned char)character);
        }
    }
    statement->position[used] = length;
}

static void end_statement(struct joiner *joiner) {
    buffer_append(&joiner->text, "", 1);
    char *text = joiner->text.data + strspn(joiner->text.data, " \t");
    struct statement statement = {joiner->first_line, joiner->last_line,
                                  .is_directive = joiner->is_directive};
    enum { LARGEST_LABEL = 99999 };
    for (; !statement.is_directive && (isdigit((unsigned char)*text) || *text == ' ') &&
           statement.label <= LARGEST_LABEL;
         text++)
        statement.label = *text == ' ' ? statement.label : (statement.label * 10) + (*text - '0');
    if (*text || statement.is_directive) {
        statement.text = text_format("%s", text);
        squeeze(&statement);
        buffer_append(&joiner->source->statements, &statement, sizeof statement);
    }
    joiner->text.size = 0;
    joiner->quote = 0;
    joiner->is_directive = joiner->goes_on = false;
}

static bool is_blank_or_comment(const char *text) {
    text += strspn(text, " \t\f");
    return !*text || *text == '!';
}

static void add_code(struct joiner *joiner, const char *code, size_t length, size_t line) {
    bool is_free = !joiner->source->form.is_fixed || joiner->is_directive;
    joiner->last_line = line;
    joiner->goes_on = false;
    for (const char *at = code; at < code + length && (joiner->quote || *at != '!'); at++) {
        if (is_free && *at == '&' &&
            (joiner->quote ? !at[1 + strspn(at + 1, " \t")] : is_blank_or_comment(at + 1))) {
            joiner->goes_on = true;
            return;
        }
        if (*at == ';' && !joiner->quote && !joiner->is_directive) {
            end_statement(joiner);
            joiner->first_line = line;
            continue;
        }
        if (joiner->quote ? *at == joiner->quote : *at == '\'' || *at == '"')
            joiner->quote = (char)(joiner->quote ? 0 : *at);
        buffer_append(&joiner->text, at, 1);
    }
}

static void begin_statement(struct joiner *joiner, size_t line) {
    end_statement(joiner);
    joiner->first_line = line;
}

// What follows the sentinel, or NULL if the line is no directive.
static const char *directive_in(const char *line, bool is_fixed) {
    const char *mark =
        is_fixed && *line && strchr("cC*", *line) ? line : line + strspn(line, " \t");
    if ((*mark != '!' && (mark != line || !is_fixed || !*mark || !strchr("cC*", *mark))) ||
        strncasecmp(mark + 1, SENTINEL, strlen(SENTINEL)) != 0)
        return NULL;
    const char *words = mark + 1 + strlen(SENTINEL);
    return isalpha((unsigned char)*words) || *words == '_' ? NULL : words;
}

// A directive goes on after an ampersand, or with any mark right after the next line's sentinel.
static void add_directive(struct joiner *joiner, const char *words, size_t line) {
    bool has_mark = *words && !isspace((unsigned char)*words);
    if (!joiner->is_directive || !(joiner->goes_on || has_mark))
        begin_statement(joiner, line);
    joiner->is_directive = true;
    const char *start = words + strspn(words, " \t");
    words = has_mark || *start == '&' ? start + 1 : words;
    add_code(joiner, words, strlen(words), line);
}

static void add_free_line(struct joiner *joiner, const char *text, size_t line) {
    const char *start = text + strspn(text, " \t\f");
    if (joiner->source->form.has_openmp && text_starts_with(start, "!$") &&
        strchr(" \t&", start[2]))
        start += 2 + strspn(start + 2, " \t");
    if (is_blank_or_comment(start))
        return;
    if (!joiner->goes_on || joiner->is_directive)
        begin_statement(joiner, line);
    else if (*start == '&')
        start++;
    else if (joiner->quote)
        start = text;
    else
        buffer_append(&joiner->text, " ", 1);
    add_code(joiner, start, strlen(start), line);
}

// A tab stands for the columns up to the code, and a digit after it for a continuation mark.
static char *in_columns(const char *text, struct source_form form) {
    size_t label = strspn(text, " 0123456789");
    bool goes_on = text[label] == '\t' && text[label + 1] >= '1' && text[label + 1] <= '9';
    char *line = label <= LABEL_COLUMNS && text[label] == '\t'
                     ? text_format("%-*.*s%c%s", LABEL_COLUMNS, (int)label, text,
                                   goes_on ? '&' : ' ', text + label + 1 + goes_on)
                     : text_format("%-*s", CODE_COLUMN, text);
    if (form.has_openmp && strchr("cC*!", *line) && line[1] == '$' &&
        strspn(line + 2, " 0123456789") >= LABEL_COLUMNS - 2)
        line[0] = line[1] = ' ';
    if (!form.columns)
        return line;
    char *padded = text_format("%-*.*s", (int)form.columns, (int)form.columns, line);
    free(line);
    return padded;
}

static void add_fixed_line(struct joiner *joiner, const char *text, size_t line) {
    char *columns = in_columns(text, joiner->source->form);
    bool has_mark = !strchr(" 0", columns[LABEL_COLUMNS]);
    bool is_comment = strchr("cCdD*", *columns) ||
                      (is_blank_or_comment(columns) && strspn(columns, " ") != LABEL_COLUMNS);
    if (!is_comment && (!has_mark || joiner->is_directive)) {
        begin_statement(joiner, line);
        buffer_print(&joiner->text, "%.*s ", LABEL_COLUMNS, columns);
    }
    if (!is_comment)
        add_code(joiner, columns + CODE_COLUMN, strlen(columns + CODE_COLUMN), line);
    free(columns);
}

struct source source_read(char *text, const char *path, struct source_form form) {
    struct source source = {.form = form, .name = source_quote(path)};
    split_lines(&source, text);
    struct joiner joiner = {.source = &source};
    for (size_t i = 0; i < BUFFER_COUNT(&source.lines, struct source_line); i++) {
        const char *line = BUFFER_AT(&source.lines, struct source_line, i)->text;
        const char *words = directive_in(line, form.is_fixed);
        if (words)
            add_directive(&joiner, words, i);
        else if (*line != '#')
            (form.is_fixed ? add_fixed_line : add_free_line)(&joiner, line, i);
    }
    end_statement(&joiner);
    buffer_release(&joiner.text);
    return source;
}

const struct source_line *source_line_of(const struct source *source, size_t statement) {
    return BUFFER_AT(&source->lines, const struct source_line,
                     source_statement(source, statement)->first_line);
}

void source_refuse(const struct source *source, size_t statement, const char *format, ...) {
    const struct source_line *line = source_line_of(source, statement);
    fprintf(stderr, "%s:%d: error: ", source_file_name(line), line->number);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\n%5d | %s\n", line->number, line->text);
    exit(EXIT_FAILURE);
}
