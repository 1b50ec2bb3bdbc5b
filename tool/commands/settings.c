#include "commands/settings.h"

#include "commands/flags.h"
#include "common/fail.h"
#include "common/text.h"
#include "options/options.h"

#include <stdlib.h>

bool settings_take(struct settings *settings, char ***cursor) {
    if (!settings->given)
        settings->given = (char **)allocated(calloc(option_spec_count, sizeof(char *)));
    char **given = settings->given;
    for (size_t i = 0; i < option_spec_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        if (!text_starts_with(spec->flag, settings->family))
            continue;
        char flag[64], error[512];
        snprintf(flag, sizeof flag, "--%s", spec->flag);
        const char *value =
            spec->kind->placeholder ? flags_take(cursor, flag) : flags_take_switch(cursor, flag);
        if (!value)
            continue;
        char *earlier = given[i];
        struct options checked;
        given[i] = earlier && spec->kind->is_list ? text_format("%s,%s", earlier, value)
                                                  : text_format("%s", value);
        free(earlier);
        if (!options_set(&checked, spec, value, flag, error, sizeof error) ||
            !options_set(&checked, spec, given[i], flag, error, sizeof error))
            fail_usage("%s", error);
        return true;
    }
    return false;
}

struct words settings_export(struct settings *settings) {
    struct words flags = {0};
    char **given = settings->given;
    for (size_t i = 0; given && i < option_spec_count; i++) {
        if (given[i]) {
            setenv(option_specs[i].variable, given[i], 1);
            words_add(&flags, option_specs[i].flag);
        }
        free(given[i]);
    }
    free((void *)given);
    return flags;
}

void settings_print_flag(const char *usage, const char *help) {
    printf("  %-23s %s\n", usage, help);
}

void settings_print_help(const char *family) {
    for (size_t i = 0; i < option_spec_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        if (!text_starts_with(spec->flag, family))
            continue;
        char *usage = text_format("--%s %s", spec->flag,
                                  spec->kind->placeholder ? spec->kind->placeholder : "");
        settings_print_flag(usage, spec->help);
        char *details = text_format(
            "(%s%s%s%s)", spec->variable, spec->fallback ? "; default " : "",
            spec->fallback ? spec->fallback : "", spec->kind->is_list ? "; may be repeated" : "");
        settings_print_flag("", details);
        free(details);
        free(usage);
    }
}
