// A compiler's command line, as data.
#ifndef RESIL_WRAPPER_COMMAND_LINE_H
#define RESIL_WRAPPER_COMMAND_LINE_H

#include "common/words.h"
#include "wrapper/chosen_loops.h"
#include "wrapper/compiler_options.h"
#include "wrapper/language.h"

#define PROBES_OPTION "--resil-probes"

// An option with its value, or an input file.
struct argument {
    char *const *words;
    size_t word_count;
    const struct compiler_option *option; // NULL for an input
    const char *forced_language;          // of an input: the -x in force, or NULL
    const struct language *language;      // of an input that Resil instruments, else NULL
};

struct command_line {
    struct words words; // with response files expanded
    struct argument *arguments;
    size_t argument_count;
    size_t input_count;
    size_t source_count; // inputs that Resil instruments
    bool reads_standard_input;
    struct buffer loops; // that are chosen by option
    bool wants_probes;   // in Fortran, which has none otherwise
    // The value of the last option with each meaning; a flag itself; NULL if there is none.
    const char *given[MEANING_COUNT];
};

void command_line_parse(struct command_line *line, const struct words *words, enum driver driver);
void command_line_free(struct command_line *line);

// Adds to `command` the options that belong to any of `steps`.
void command_line_add_options(const struct command_line *line, unsigned steps,
                              struct words *command);

// Adds the argument as it was given; an input brings its -x along.
void argument_add(const struct argument *argument, struct words *command);

#endif
