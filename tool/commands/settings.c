#include "commands/settings.h"

#include "commands/flags.h"
#include "common/fail.h"
#include "common/text.h"
#include "options/options.h"

#include <stdlib.h>
#include <string.h>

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
    enum { USAGE_WIDTH = 23 };
    bool needs_own_line = strlen(usage) >= USAGE_WIDTH;
    if (needs_own_line)
        printf("  %s\n", usage);
    printf("  %-*s %s\n", USAGE_WIDTH, needs_own_line ? "" : usage, help);
}

static void print_row(const struct option_spec *spec) {
    const char *placeholder = spec->kind->placeholder;
    char *usage = text_format(placeholder ? "--%s %s" : "--%s", spec->flag, placeholder);
    settings_print_flag(usage, spec->help);
    free(usage);
}

void settings_print_one(const char *flag) {
    for (size_t i = 0; i < option_spec_count; i++)
        if (text_equal(option_specs[i].flag, flag))
            print_row(&option_specs[i]);
}

static void print_topic_of(const char *flag) {
    static const struct {
        const char *first_flag, *title;
    } topics[] = {{"spares", "recovery"},
                  {"memory", "memory"},
                  {"dir", "checkpoints in files"},
                  {"silence-limit", "sick hosts and frozen processes"},
                  {"stage", "staging"},
                  {"kill", "causing failures for a test"},
                  {"events", "reports and refusals"}};
    for (size_t i = 0; i < sizeof topics / sizeof *topics; i++)
        if (text_equal(topics[i].first_flag, flag))
            printf("\n%s:\n", topics[i].title);
}

void settings_print_help(const char *family) {
    for (size_t i = 0; i < option_spec_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        if (!text_starts_with(spec->flag, family))
            continue;
        print_topic_of(spec->flag);
        print_row(spec);
        char *details = text_format(
            "(%s%s%s%s)", spec->variable, spec->fallback ? "; default " : "",
            spec->fallback ? spec->fallback : "", spec->kind->is_list ? "; may be repeated" : "");
        settings_print_flag("", details);
        free(details);
    }
}
