#include "wrapper/directives.h"

#include "common/cleanup.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Put before the names of a directive and its clauses, so that no macro can replace them.
static const char shield[] = "__resil_word_";

static bool is_identifier_character(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

// The text after `word` and the blanks before it, or NULL if something else comes first.
static const char *skip_word(const char *text, const char *word) {
    if (!text)
        return NULL;
    text += strspn(text, " \t");
    return text_starts_with(text, word) ? text + strlen(word) : NULL;
}

// What follows `#pragma resil` on the line, or NULL.
static const char *directive_body(const char *line) {
    const char *body = skip_word(skip_word(skip_word(line, "#"), "pragma"), "resil");
    return body && !is_identifier_character(*body) ? body : NULL;
}

const char *directives_find(const char *text) {
    for (const char *line = text; *line; line = text_next_line(line))
        if (directive_body(line))
            return line;
    return NULL;
}

bool directives_name_functions(const char *text) {
    const char *words[] = {"on_survivor", "on_replacement", "serialize"};
    for (const char *line = directives_find(text); line;
         line = directives_find(text_next_line(line)))
        for (size_t i = 0; i < sizeof words / sizeof *words; i++)
            if (memmem(line, (size_t)(text_next_line(line) - line), words[i], strlen(words[i])))
                return true;
    return false;
}

static void write_line(FILE *stream, const char *line) {
    fwrite(line, 1, (size_t)(text_next_line(line) - line), stream);
}

static void write_shielded(FILE *stream, const char *body) {
    fprintf(stream, "%sresil", shield);
    int depth = 0;
    for (; *body && *body != '\n'; body++) {
        depth += (*body == '(') - (*body == ')');
        if (depth == 0 && is_identifier_character(*body) && !is_identifier_character(body[-1]))
            fputs(shield, stream);
        fputc(*body, stream);
    }
    fputc('\n', stream);
}

// Reduces `text`, from -E -dD, to its macros and its directives, the latter as ordinary lines.
static void write_expansion_request(const char *path, const char *text) {
    FILE *request = text_create(path);
    for (const char *line = text; *line; line = text_next_line(line)) {
        const char *body = directive_body(line);
        if (body)
            write_shielded(request, body);
        else if (text_starts_with(line, "#define ") || text_starts_with(line, "#undef "))
            write_line(request, line);
    }
    text_close(request, path);
}

static void add_unshielded(struct words *directives, const char *line) {
    char *directive = text_format("#pragma %.*s", (int)strcspn(line, "\n"), line);
    for (char *found; (found = strstr(directive, shield));)
        memmove(found, found + strlen(shield), strlen(found + strlen(shield)) + 1);
    words_adopt(directives, directive);
}

// Adds each directive of `source`, with its macros expanded by the user's own preprocessor.
static void expand_directives(const struct invocation *invocation, const struct argument *source,
                              struct words *directives) {
    char *request = cleanup_scratch_path("directives");
    char *answer = cleanup_scratch_path("expanded");
    struct words command = invocation_command(invocation, STEP_PREPROCESS);
    WORDS_ADD(&command, "-w", "-E", "-dD");
    argument_add(source, &command);
    if (invocation_run(invocation, &command, answer, NULL) != 0)
        fail("cannot read the macros of %s", source->words[0]);
    char *text = text_must_read(answer, NULL);
    write_expansion_request(request, text);
    free(text);

    command = invocation_command(invocation, STEP_INSTRUMENT);
    WORDS_ADD(&command, "-w", "-E", "-P", "-x", source->language->name, request);
    if (invocation_run(invocation, &command, answer, NULL) != 0)
        fail("cannot expand the macros in a `#pragma resil` of %s; check its parentheses",
             source->words[0]);
    text = text_must_read(answer, NULL);
    for (const char *line = text; *line; line = text_next_line(line))
        if (skip_word(line, shield))
            add_unshielded(directives, line);
    free(text);
    free(answer);
    free(request);
}

static size_t count_directives(const char *text) {
    size_t count = 0;
    for (; (text = directives_find(text)); text = text_next_line(text))
        count++;
    return count;
}

// Writes `text`, the user's -E output, with the macros in its directives expanded.
static void write_expanded(const struct invocation *invocation, const char *text, FILE *stream) {
    struct words directives = {0};
    for (size_t i = 0; i < invocation->line.argument_count; i++) {
        const struct argument *input = &invocation->line.arguments[i];
        if (input->language && !input->language->is_fortran && !input->language->is_preprocessed)
            expand_directives(invocation, input, &directives);
    }
    // They differ when an input is a header, or is preprocessed already.
    if (directives.count == count_directives(text)) {
        for (size_t i = 0; i < directives.count; i++) {
            const char *line = directives_find(text);
            fwrite(text, 1, (size_t)(line - text), stream);
            fprintf(stream, "%s\n", directives.items[i]);
            text = text_next_line(line);
        }
    }
    fputs(text, stream);
    words_free(&directives);
}

int directives_preprocess(const struct invocation *invocation) {
    const char *output = invocation->line.given[MEANS_OUTPUT];
    bool to_file = output && !text_equal(output, "-");
    char *captured = to_file ? NULL : cleanup_scratch_path("output");

    struct words command = invocation_command(invocation, 0);
    words_extend(&command, &invocation->line.words);
    backend_add_header_flags(&command);
    int status = invocation_run(invocation, &command, captured, NULL);

    if (captured) {
        size_t size;
        char *text = text_must_read(captured, &size);
        if (status == 0 && directives_find(text))
            write_expanded(invocation, text, stdout);
        else
            fwrite(text, 1, size, stdout);
        text_close(stdout, "standard output");
        free(text);
        free(captured);
    } else if (status == 0 && path_is_regular_file(output)) {
        char *text = text_must_read(output, NULL);
        if (directives_find(text)) {
            cleanup_remove_later(output);
            FILE *stream = text_create(output);
            write_expanded(invocation, text, stream);
            text_close(stream, output);
            cleanup_keep(output);
        }
        free(text);
    }
    return status;
}
