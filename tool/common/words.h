// A list of words, such as a command line. It owns copies of them; `{0}` is the empty list.
#ifndef RESIL_TOOL_WORDS_H
#define RESIL_TOOL_WORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct words {
    char **items; // ends with NULL unless the list is empty
    size_t count;
    size_t capacity;
};

#define WORDS_ADD(words, ...) words_add_array(words, (const char *const[]){__VA_ARGS__, NULL})

void words_add(struct words *words, const char *word);
// Adds a word that the caller has allocated, and no longer owns.
void words_adopt(struct words *words, char *word);
void words_add_array(struct words *words, const char *const *null_terminated);
void words_extend(struct words *words, const struct words *more);

bool words_contain(const struct words *words, const char *word);

// Adds the words of `text`, which may use quotes and backslashes as a response file does.
void words_split(struct words *words, const char *text);

// Adds a command that a user gave: the name of a program, even with spaces, or a list of words.
void words_add_command(struct words *words, const char *command);

// Writes the words on one line, quoted so that words_split and a shell both read them back.
void words_print(const struct words *words, FILE *stream);

void words_free(struct words *words);

#endif
