#include "wrapper/command_line.h"

#include "common/fail.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_RESPONSE_FILE_DEPTH = 32 };

// As in gcc, `@name` stays a plain word when no such file can be read.
static void expand_response_files(struct words *expanded, const struct words *words, int depth) {
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        char *text = *word == '@' ? text_read_file(word + 1, NULL) : NULL;
        if (!text) {
            words_add(expanded, word);
            continue;
        }
        if (depth == MAX_RESPONSE_FILE_DEPTH)
            fail("the response file %s includes itself; remove the cycle", word + 1);
        struct words inner = {0};
        words_split(&inner, text_skip_byte_order_mark(text));
        expand_response_files(expanded, &inner, depth + 1);
        words_free(&inner);
        free(text);
    }
}

// CMake gives clang a precompiled header as `-Xclang -include-pch -Xclang FILE`.
static bool is_clang_include(char *const *words, size_t available) {
    return available >= 4 && text_equal(words[0], "-Xclang") &&
           text_starts_with(words[1], "-include") && text_equal(words[2], "-Xclang");
}

static struct argument parse_option(char *const *words, size_t available, const char **value) {
    if (is_clang_include(words, available)) {
        *value = words[3];
        return (struct argument){
            .words = words, .word_count = 4, .option = compiler_option_find(words[1])};
    }
    const struct compiler_option *option = compiler_option_find(words[0]);
    struct argument argument = {.words = words, .word_count = 1, .option = option};
    *value = words[0] + strlen(option->spelling);
    if (option->syntax == SYNTAX_PAIR || (option->syntax == SYNTAX_VALUE && !**value)) {
        if (available < 2)
            fail("%s needs a value after it", words[0]);
        *value = words[1];
        argument.word_count = 2;
    }
    return argument;
}

static struct argument parse_input(char *const *words, const char *last_x, enum driver driver) {
    struct argument argument = {.words = words, .word_count = 1};
    if (last_x && !text_equal(last_x, "none")) {
        argument.forced_language = last_x;
        argument.language = language_named(last_x, driver);
    } else {
        argument.language = language_of_file(words[0], driver);
    }
    return argument;
}

// No compiler must see the wrapper's own options.
static void take_own_options(struct command_line *line, const struct words *words) {
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        if (text_starts_with(word, LOOP_OPTION))
            chosen_loops_add(&line->loops, word + strlen(LOOP_OPTION));
        else if (text_equal(word, PROBES_OPTION))
            line->wants_probes = true;
        else if (text_starts_with(word, "--resil-"))
            fail("unknown option '%s'; the wrapper's own are " LOOP_OPTION
                 "FILE:LINE and " PROBES_OPTION,
                 word);
        else
            words_add(&line->words, word);
    }
}

void command_line_parse(struct command_line *line, const struct words *words, enum driver driver) {
    *line = (struct command_line){0};
    struct words expanded = {0};
    expand_response_files(&expanded, words, 0);
    take_own_options(line, &expanded);
    words_free(&expanded);
    line->arguments = allocated(calloc(line->words.count + 1, sizeof *line->arguments));
    for (size_t position = 0; position < line->words.count;) {
        char *const *next = line->words.items + position;
        struct argument *argument = &line->arguments[line->argument_count++];
        if (next[0][0] == '-' && next[0][1]) {
            const char *value;
            *argument = parse_option(next, line->words.count - position, &value);
            line->given[argument->option->meaning] =
                argument->option->syntax == SYNTAX_FLAG && argument->option->meaning != MEANS_SHOW
                    ? next[0]
                    : value;
        } else {
            *argument = parse_input(next, line->given[MEANS_LANGUAGE], driver);
            line->input_count++;
            line->source_count += argument->language != NULL;
            line->reads_standard_input |= text_equal(next[0], "-");
        }
        position += argument->word_count;
    }
}

void command_line_free(struct command_line *line) {
    words_free(&line->words);
    chosen_loops_free(&line->loops);
    free(line->arguments);
}

void command_line_add_options(const struct command_line *line, unsigned steps,
                              struct words *command) {
    for (size_t i = 0; i < line->argument_count; i++) {
        const struct argument *argument = &line->arguments[i];
        if (argument->option && (argument->option->steps & steps))
            argument_add(argument, command);
    }
}

void argument_add(const struct argument *argument, struct words *command) {
    if (argument->forced_language)
        WORDS_ADD(command, "-x", argument->forced_language);
    for (size_t i = 0; i < argument->word_count; i++)
        words_add(command, argument->words[i]);
}
