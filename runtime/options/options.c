#include "options/options.h"

#include "options/quantities.h"

#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_VALUE = 16384 };

bool options_parse_count(const char *text, int *count) {
    uint64_t value;
    const char *rest = quantity_scan_whole(text, INT_MAX, &value);
    if (!rest || *rest)
        return false;
    *count = (int)value;
    return true;
}

static bool parse_count(const char *text, void *field) {
    return options_parse_count(text, field);
}

static bool parse_positive(const char *text, void *field) {
    return options_parse_count(text, field) && *(int *)field > 0;
}

static bool parse_switch(const char *text, void *field) {
    static const char *const words[] = {"0", "1", "no", "yes", "off", "on", "false", "true"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strcmp(text, words[i]) == 0) {
            *(bool *)field = i % 2;
            return true;
        }
    return false;
}

static bool parse_recovery(const char *text, void *field) {
    enum recovery *level = field;
    *level = strcmp(text, "local") == 0      ? RECOVERY_LOCAL
             : strcmp(text, "global") == 0   ? RECOVERY_GLOBAL
             : strcmp(text, "relaunch") == 0 ? RECOVERY_RELAUNCH
                                             : RECOVERY_UNSET;
    return *level != RECOVERY_UNSET;
}

static bool parse_unit(const char *text, void *field) {
    bool is_node = strcmp(text, "node") == 0;
    *(enum failure_unit *)field = is_node ? UNIT_NODE : UNIT_RANK;
    return is_node || strcmp(text, "rank") == 0;
}

const char *const transfer_names[TRANSFERS] = {
    [TRANSFER_OVERLAP] = "overlap", [TRANSFER_WAIT] = "wait", [TRANSFER_LEAN] = "lean"};

static bool parse_transfer(const char *text, void *field) {
    enum transfer *mode = field;
    for (*mode = TRANSFER_OVERLAP; *mode < TRANSFERS; (*mode)++)
        if (strcmp(text, transfer_names[*mode]) == 0)
            return true;
    return false;
}

static bool parse_group(const char *text, void *field) {
    int *members = field;
    return options_parse_count(text, members) && *members >= 2 && *members <= LARGEST_PARITY;
}

// A number, or the name or path of the directory that ends with it.
static bool parse_checkpoint(const char *text, void *field) {
    const char *dash = strrchr(text, '-');
    const char *rest =
        quantity_scan_whole(dash && dash != text ? dash + 1 : text, UINT64_MAX, field);
    if (rest && strncmp(rest, ".resil", strlen(".resil")) == 0)
        rest += strlen(".resil");
    return rest && !rest[strspn(rest, "/")] && *(uint64_t *)field;
}

bool options_parse_duration(const char *text, double *seconds) {
    const char *rest = quantity_scan_decimal(text, seconds);
    return rest && !*rest ? *seconds > 0 : quantity_parse_time(text, seconds);
}

static bool parse_duration(const char *text, void *field) {
    return options_parse_duration(text, field);
}

static bool parse_patience(const char *text, void *field) {
    *(double *)field = 0;
    return strcmp(text, "off") == 0 || parse_duration(text, field);
}

static bool parse_limits(const char *text, void *field) {
    struct limits *limits = field;
    *limits = (struct limits){HUGE_VAL, HUGE_VAL};
    if (strcmp(text, "off") == 0)
        return true;
    text = quantity_scan_decimal(text, &limits->warning);
    text = text && *text == ',' ? quantity_scan_decimal(text + 1, &limits->alarm) : NULL;
    return text && !*text && limits->warning > 0 && limits->warning <= limits->alarm;
}

static bool parse_factor(const char *text, void *field) {
    text = quantity_scan_decimal(text, field);
    return text && !*text && *(double *)field > 1;
}

// The others have a meaning to Resil, to the launcher or to the C library.
static bool parse_signal(const char *text, void *field) {
    static const char real_time[] = "rtmin+";
    int *number = field;
    text += strncmp(text, "sig", 3) == 0 ? 3 : 0;
    *number = strcmp(text, "usr2") == 0 ? SIGUSR2 : strcmp(text, "pwr") == 0 ? SIGPWR : 0;
    int offset;
    if (strncmp(text, real_time, strlen(real_time)) == 0 &&
        options_parse_count(text + strlen(real_time), &offset) && offset <= SIGRTMAX - SIGRTMIN)
        *number = SIGRTMIN + offset;
    return *number;
}

bool options_parse_interval(const char *text, struct interval *interval) {
    uint64_t iterations;
    double seconds;
    const char *rest = quantity_scan_whole(text, UINT64_MAX, &iterations);
    if (rest && !*rest && iterations > 0)
        *interval = (struct interval){.kind = INTERVAL_ITERATIONS, .iterations = iterations};
    else if (quantity_parse_time(text, &seconds))
        *interval = (struct interval){.kind = INTERVAL_SECONDS, .seconds = seconds};
    else if (strcmp(text, "auto") == 0)
        *interval = (struct interval){.kind = INTERVAL_AUTO};
    else
        return false;
    return true;
}

static bool parse_interval(const char *text, void *field) {
    return options_parse_interval(text, field);
}

static bool parse_size(const char *text, void *field) {
    return quantity_parse_size(text, field);
}

static bool parse_budget(const char *text, void *field) {
    return parse_size(text, field) && *(size_t *)field >= 16 << 20;
}

static bool parse_kills(const char *text, void *field) {
    struct kill_list *list = field;
    for (list->count = 0; list->count < MAX_KILLS; text++) {
        uint64_t rank, iteration;
        text = quantity_scan_whole(text, INT_MAX, &rank);
        if (!text || *text != '@')
            return false;
        text = quantity_scan_whole(text + 1, UINT64_MAX, &iteration);
        if (!text)
            return false;
        list->entries[list->count++] = (struct kill_entry){(int)rank, iteration};
        if (*text != ',')
            return *text == '\0';
    }
    return false;
}

const char *const point_names[POINT_COUNT] = {
#define POINT(constant, name) name,
#include "options/points.def"
#undef POINT
};

static const char *scan_moment(const char *text, struct moment *moment) {
    // A time of 0 is a moment too, though it is no duration.
    const char *rest = quantity_scan_decimal(text, &moment->seconds);
    if (rest && moment->seconds == 0 && *rest == 's' && (!rest[1] || rest[1] == ','))
        return rest + 1;
    rest = text + strcspn(text, ",");
    char time[64];
    snprintf(time, sizeof time, "%.*s", (int)(rest - text), text);
    if (quantity_parse_time(time, &moment->seconds))
        return rest;
    size_t length = strcspn(text, ":,");
    for (int point = 0; point < POINT_COUNT; point++)
        if (strlen(point_names[point]) == length && !strncmp(text, point_names[point], length))
            moment->point = point;
    rest = text + length;
    if (*rest == ':')
        rest = quantity_scan_whole(rest + 1, UINT64_MAX, &moment->visit);
    return moment->point != POINT_IN_TIME && moment->visit ? rest : NULL;
}

static bool parse_moments(const char *text, void *field) {
    struct moment_list *list = field;
    for (list->count = 0; list->count < MAX_KILLS; text++) {
        uint64_t process;
        text = quantity_scan_whole(text, INT_MAX, &process);
        if (!text || *text != '@')
            return false;
        struct moment *moment = &list->moments[list->count++];
        *moment = (struct moment){(int)process, POINT_IN_TIME, 1, 0};
        text = scan_moment(text + 1, moment);
        if (!text || *text != ',')
            return text && *text == '\0';
    }
    return false;
}

static bool parse_text(const char *text, void *field) {
    *(const char **)field = text;
    return *text != '\0';
}

_Static_assert(MAX_KILLS == 256, "kills_kind states the limit");
_Static_assert(LARGEST_PARITY == 32, "group_kind states the limit");

static const struct option_kind count_kind = {"N", "a whole number, such as 2", false, parse_count};
static const struct option_kind positive_kind = {"N", "a whole number above 0, such as 2", false,
                                                 parse_positive};
static const struct option_kind switch_kind = {NULL, "1 or 0", false, parse_switch};
static const struct option_kind recovery_kind = {"LEVEL", "local, global or relaunch", false,
                                                 parse_recovery};
static const struct option_kind unit_kind = {"UNIT", "rank or node", false, parse_unit};
static const struct option_kind transfer_kind = {"MODE", "overlap, wait or lean", false,
                                                 parse_transfer};
static const struct option_kind group_kind = {"N", "a number of ranks from 2 to 32, such as 8",
                                              false, parse_group};
static const struct option_kind checkpoint_kind = {
    "NAME", "a checkpoint's name or number, such as checkpoint-12 or 12", false, parse_checkpoint};
static const struct option_kind interval_kind = {
    "X", "iterations (20), a time (30s, 5m, 2h) or auto", false, parse_interval};
static const struct option_kind duration_kind = {"TIME", "a time, such as 30s, 5m or 2h", false,
                                                 parse_duration};
static const struct option_kind patience_kind = {"TIME", "a time, such as 30s or 5m, or off", false,
                                                 parse_patience};
static const struct option_kind limits_kind = {
    "WARN,ALARM", "two rising numbers above 0, such as 10,100, or off", false, parse_limits};
static const struct option_kind factor_kind = {"FACTOR", "a number above 1, such as 1.5", false,
                                               parse_factor};
static const struct option_kind signal_kind = {"SIGNAL", "USR2, PWR or RTMIN+N", false,
                                               parse_signal};
static const struct option_kind command_kind = {"COMMAND", "a shell command", false, parse_text};
static const struct option_kind interface_kind = {"NAME", "an interface, such as eth0", false,
                                                  parse_text};
static const struct option_kind size_kind = {"SIZE", "bytes, such as 4096, 64K, 512M or 2G", false,
                                             parse_size};
static const struct option_kind budget_kind = {"SIZE", "at least 16M, such as 512M or 2G", false,
                                               parse_budget};
static const struct option_kind kills_kind = {
    "RANK@ITERATION", "RANK@ITERATION, such as 2@50, or up to 256 of them with commas between",
    true, parse_kills};
static const struct option_kind moments_kind = {
    "PROCESS@WHEN",
    "PROCESS@STEP, PROCESS@STEP:VISIT or PROCESS@TIME, such as 1@commit:3 or 4@0.5s; the steps are"
#define POINT(constant, name) " " name
#include "options/points.def"
#undef POINT
    ,
    true, parse_moments};
static const struct option_kind file_kind = {"FILE", "a file name", false, parse_text};
static const struct option_kind directory_kind = {"DIR", "a directory", false, parse_text};
static const struct option_kind paths_kind = {"PATH", "paths with commas between", true,
                                              parse_text};
static const struct option_kind names_kind = {"NAMES", "names with commas between", true,
                                              parse_text};

const struct option_spec option_specs[] = {
#define OPTION(field, flag, variable, kind, fallback, help)                                        \
    {flag, variable, &kind##_kind, fallback, help, offsetof(struct options, field)},
#include "options/options.def"
#undef OPTION
};

const size_t option_spec_count = sizeof option_specs / sizeof *option_specs;

// Blanks around a value and its letter case make no difference, unless it is a name.
static bool parse_as_typed(const struct option_kind *kind, const char *text, void *field) {
    if (kind->parse == parse_text)
        return parse_text(text, field);
    char plain[LONGEST_VALUE];
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && strchr(" \t\r\n", text[length - 1]))
        length--;
    if (length >= sizeof plain)
        return false;
    for (size_t i = 0; i < length; i++)
        plain[i] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]);
    plain[length] = '\0';
    return kind->parse(plain, field);
}

static bool is_time_with_two_fields(const char *text) {
    const char *colon = strchr(text, ':');
    return colon && colon == strrchr(text, ':') && !text[strspn(text, ":0123456789")];
}

bool options_set(struct options *options, const struct option_spec *spec, const char *text,
                 const char *origin, char *error, size_t error_size) {
    if (parse_as_typed(spec->kind, text, (char *)options + spec->offset))
        return true;
    snprintf(error, error_size, "%s: bad value '%.80s'; expected %s%s", origin, text,
             spec->kind->expected,
             is_time_with_two_fields(text) ? ". Two fields may be hours and minutes, or minutes "
                                             "and seconds; write three, as in 11:30:00"
                                           : "");
    return false;
}

bool options_from_environment(struct options *options, char *error, size_t error_size) {
    *options = (struct options){0};
    for (size_t i = 0; i < option_spec_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        const char *text = getenv(spec->variable);
        if (!text || !*text)
            text = spec->fallback;
        if (text && !options_set(options, spec, text, spec->variable, error, error_size))
            return false;
    }
    return true;
}
