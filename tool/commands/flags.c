#include "commands/flags.h"

#include "common/fail.h"
#include "common/spelling.h"
#include "common/text.h"
#include "options/options.h"

#include <stdlib.h>
#include <string.h>

static struct words tried;

bool flags_is_help(const char *word) {
    return text_equal(word, "--help") || text_equal(word, "-h");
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
