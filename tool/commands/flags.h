// Reads the flags of a subcommand.
#ifndef RESIL_COMMANDS_FLAGS_H
#define RESIL_COMMANDS_FLAGS_H

#include <stdbool.h>

struct trials;

bool flags_is_help(const char *word);
// Whether it is a flag of the table of options.
bool flags_is_setting(const char *word);

// If the word at `*cursor` is `flag`, as `FLAG VALUE`, `--flag=VALUE` or `-fVALUE`, moves the
// cursor past it and returns the value. Otherwise returns NULL.
const char *flags_take(char ***cursor, const char *flag);
// The same for a flag that needs no value, and then has the value "1".
const char *flags_take_switch(char ***cursor, const char *flag);

// The same for -n. Ends the program unless its value is a number above 0.
const char *flags_take_ranks(char ***cursor, int *ranks);

// Takes -n, --input or --mpirun-args, for a command that makes trial runs.
bool flags_take_trials(char ***cursor, struct trials *trials);
// Takes the words after the flags. Ends the program if they or -n are missing.
void flags_take_program(const char *command, char **cursor, struct trials *trials);

// Ends the program unless the value is a whole number.
int flags_count(const char *flag, const char *value);

// The nearest of the flags that the word was tried against, as spelling_hint gives it.
const char *flags_hint(const char *word);
_Noreturn void flags_refuse(const char *command, const char *word);
// For a word that no flag has taken: prints the help if it asks for that, and else refuses it.
_Noreturn void flags_help_or_refuse(const char *command, const char *word, const char *help);
_Noreturn void flags_print_help(const char *help);

#endif
