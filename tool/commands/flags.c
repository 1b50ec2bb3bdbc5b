#include "commands/flags.h"

#include "common/fail.h"
#include "common/spelling.h"
#include "common/text.h"
#include "options/options.h"
#include "verify/trial.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct words tried;

bool flags_is_help(const char *word) {
    return text_equal(word, "--help") || text_equal(word, "--help=all") || text_equal(word, "-h");
}

bool flags_is_setting(const char *word) {
    size_t length = strcspn(word, "=");
    for (size_t i = 0; text_starts_with(word, "--") && i < option_spec_count; i++)
        if (length == 2 + strlen(option_specs[i].flag) &&
            text_starts_with(word + 2, option_specs[i].flag))
            return true;
    return false;
}

// The launcher's arguments are flags themselves.
static bool is_next_flag(const char *flag, const char *word) {
    if (text_equal(flag, "--mpirun-args"))
        return flags_is_setting(word) || text_equal(word, "-n");
    return *word == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

const char *flags_take(char ***cursor, const char *flag) {
    char **words = *cursor;
    if (text_starts_with(flag, "--"))
        words_add(&tried, flag);
    if (!text_starts_with(words[0], flag))
        return NULL;
    const char *rest = words[0] + strlen(flag);
    if (!*rest) {
        if (!words[1])
            fail_usage("%s needs a value after it", flag);
        if (is_next_flag(flag, words[1]))
            fail_usage("%s needs a value, and is followed by the flag %s; if that is its value, "
                       "write %s%s%s",
                       flag, words[1], flag, flag[1] == '-' ? "=" : "", words[1]);
        *cursor += 2;
        return words[1];
    }
    bool is_long = text_starts_with(flag, "--");
    if (is_long && *rest != '=')
        return NULL;
    *cursor += 1;
    return is_long ? rest + 1 : rest;
}

const char *flags_take_switch(char ***cursor, const char *flag) {
    if (!text_equal(**cursor, flag))
        return flags_take(cursor, flag);
    *cursor += 1;
    return "1";
}

const char *flags_take_ranks(char ***cursor, int *ranks) {
    // The others are mpirun's spellings.
    static const char *const spellings[] = {"--np", "-np", "-n"};
    const char *value = NULL;
    for (size_t i = 0; !value && i < sizeof spellings / sizeof *spellings; i++)
        value = flags_take(cursor, spellings[i]);
    if (value && (!options_parse_count(value, ranks) || *ranks == 0))
        fail_usage("-n: bad value '%s'; expected a number of ranks, such as 4", value);
    return value;
}

bool flags_take_trials(char ***cursor, struct trials *trials) {
    const char *value;
    if ((value = flags_take_ranks(cursor, &trials->ranks))) {
        WORDS_ADD(&trials->flags, "-n", value);
    } else if ((value = flags_take(cursor, "--input"))) {
        if (access(trials->input = value, R_OK) != 0)
            fail_usage("--input: cannot read %s: %s", value, strerror(errno));
    } else if ((value = flags_take(cursor, "--mpirun-args"))) {
        words_adopt(&trials->flags, text_format("--mpirun-args=%s", value));
    }
    return value;
}

void flags_take_program(const char *command, char **cursor, struct trials *trials) {
    cursor += *cursor && text_equal(*cursor, "--");
    if (!*cursor || !trials->ranks)
        fail_usage("the %s is missing; give it as in `resil %s -n 4 ./app`",
                   *cursor ? "number of ranks" : "program", command);
    words_add_array(&trials->program, (const char *const *)cursor);
}

int flags_count(const char *flag, const char *value) {
    int count;
    if (!options_parse_count(value, &count))
        fail_usage("%s: bad value '%s'; expected a whole number, such as 2", flag, value);
    return count;
}

const char *flags_hint(const char *word) {
    return spelling_hint(word, &tried);
}

void flags_refuse(const char *command, const char *word) {
    fail_usage("unknown argument '%s'%s; `resil %s --help` lists the flags", word, flags_hint(word),
               command);
}

void flags_print_help(const char *help) {
    fputs(help, stdout);
    exit(EXIT_SUCCESS);
}

void flags_help_or_refuse(const char *command, const char *word, const char *help) {
    if (flags_is_help(word))
        flags_print_help(help);
    flags_refuse(command, word);
}
