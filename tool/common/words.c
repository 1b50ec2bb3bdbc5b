#include "common/words.h"

#include "common/fail.h"
#include "common/paths.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void words_adopt(struct words *words, char *word) {
    if (words->count + 2 > words->capacity) {
        words->capacity = 2 * words->capacity + 16;
        words->items =
            (char **)allocated(realloc((void *)words->items, words->capacity * sizeof(char *)));
    }
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

void words_add(struct words *words, const char *word) {
    words_adopt(words, allocated(strdup(word)));
}

void words_add_array(struct words *words, const char *const *null_terminated) {
    for (; *null_terminated; null_terminated++)
        words_add(words, *null_terminated);
}

void words_extend(struct words *words, const struct words *more) {
    for (size_t i = 0; i < more->count; i++)
        words_add(words, more->items[i]);
}

bool words_contain(const struct words *words, const char *word) {
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(words->items[i], word) == 0)
            return true;
    return false;
}

// Copies the word at `text` without its quoting, and returns what follows it.
static const char *unquote(const char *text, char *word) {
    char quote = '\0';
    for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
        if (*text == '\\' && text[1])
            *word++ = *++text;
        else if (*text == quote)
            quote = '\0';
        else if (!quote && (*text == '"' || *text == '\''))
            quote = *text;
        else
            *word++ = *text;
    }
    *word = '\0';
    return text;
}

void words_split(struct words *words, const char *text) {
    char *word = allocated(malloc(strlen(text) + 1));
    while (*text) {
        if (isspace((unsigned char)*text)) {
            text++;
            continue;
        }
        text = unquote(text, word);
        words_add(words, word);
    }
    free(word);
}

void words_add_command(struct words *words, const char *command) {
    size_t count_before = words->count;
    if (!path_names_program(command))
        words_split(words, command);
    if (words->count == count_before)
        words_add(words, command);
}

static void print_quoted(const char *word, FILE *stream) {
    if (*word && !strpbrk(word, " \t\r\n\"'\\$`&|;<>()*?#")) {
        fputs(word, stream);
        return;
    }
    fputc('"', stream);
    for (; *word; word++) {
        if (strchr("\"\\$`", *word))
            fputc('\\', stream);
        fputc(*word, stream);
    }
    fputc('"', stream);
}

void words_print(const struct words *words, FILE *stream) {
    for (size_t i = 0; i < words->count; i++) {
        if (i > 0)
            fputc(' ', stream);
        print_quoted(words->items[i], stream);
    }
}

void words_free(struct words *words) {
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free((void *)words->items);
    *words = (struct words){0};
}
