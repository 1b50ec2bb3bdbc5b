#include "options/quantities.h"

#include <string.h>

struct unit {
    const char *names; // with a blank after each
    double factor;
};

static const struct unit times[] = {{"ms msec ", 1e-3},
                                    {"s sec secs second seconds ", 1},
                                    {"m min mins minute minutes ", 60},
                                    {"h hr hrs hour hours ", 3600},
                                    {"d day days ", 86400},
                                    {NULL, 0}};
static const struct unit sizes[] = {{" b ", 1},
                                    {"k kb kib ", 0x1p10},
                                    {"m mb mib ", 0x1p20},
                                    {"g gb gib ", 0x1p30},
                                    {"t tb tib ", 0x1p40},
                                    {NULL, 0}};

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

const char *quantity_scan_whole(const char *text, uint64_t limit, uint64_t *value) {
    if (!is_digit(*text))
        return NULL;
    for (*value = 0; is_digit(*text); text++) {
        uint64_t digit = (uint64_t)(*text - '0');
        if (*value > (limit - digit) / 10)
            return NULL;
        *value = *value * 10 + digit;
    }
    return text;
}

// Not strtod: the runtime lives in the user's program, whose locale may want a decimal comma.
const char *quantity_scan_decimal(const char *text, double *value) {
    uint64_t whole = 0;
    text = *text == '.' ? text : quantity_scan_whole(text, UINT64_MAX, &whole);
    if (!text)
        return NULL;
    *value = (double)whole;
    if (*text != '.')
        return text;
    if (!is_digit(*++text))
        return NULL;
    for (double scale = 10; is_digit(*text); text++) {
        *value += (*text - '0') / scale;
        scale *= 10;
    }
    return text;
}

// Not tolower, for the same reason.
static bool is_letter_of(char given, char small) {
    return given == small || given == small - 'a' + 'A';
}

static bool is_name(const char *word, size_t length, const char *name) {
    for (size_t i = 0; i < length; i++)
        if (name[i] == ' ' || !is_letter_of(word[i], name[i]))
            return false;
    return name[length] == ' ';
}

// A number with one of the units.
static const char *scan_amount(const char *text, const struct unit *units, double *amount) {
    if (!(text = quantity_scan_decimal(text, amount)))
        return NULL;
    text += strspn(text, " ");
    size_t length = strcspn(text, " .0123456789");
    for (; units->names; units++)
        for (const char *name = units->names; *name; name = strchr(name, ' ') + 1)
            if (is_name(text, length, name)) {
                *amount *= units->factor;
                return text + length + strspn(text + length, " ");
            }
    return NULL;
}

// Slurm's HOURS:MINUTES:SECONDS and DAYS-HOURS:MINUTES[:SECONDS]. Two fields with no days begin
// with minutes to Slurm and with hours to LSF, so they are refused.
static bool parse_clock_time(const char *text, double *seconds) {
    uint64_t days = 0, field;
    const char *rest = quantity_scan_whole(text, UINT32_MAX, &field);
    bool has_days = rest && *rest == '-';
    if (has_days) {
        days = field;
        rest = quantity_scan_whole(rest + 1, UINT32_MAX, &field);
    }
    if (!rest)
        return false;
    *seconds = (double)(days * 24 + field) * 3600;
    int fields = 1;
    for (; *rest == ':' && fields < 3; fields++) {
        if (!(rest = quantity_scan_whole(rest + 1, UINT32_MAX, &field)))
            return false;
        *seconds += (double)field * (fields == 1 ? 60 : 1);
    }
    return !*rest && (has_days || fields == 3);
}

bool quantity_parse_time(const char *text, double *seconds) {
    if (strchr(text, ':'))
        return parse_clock_time(text, seconds) && *seconds > 0;
    double part;
    for (*seconds = 0; *text; *seconds += part)
        if (!(text = scan_amount(text, times, &part)))
            return false;
    return *seconds > 0;
}

bool quantity_parse_size(const char *text, size_t *bytes) {
    double amount;
    text = scan_amount(text, sizes, &amount);
    if (!text || *text || amount >= (double)SIZE_MAX)
        return false;
    *bytes = (size_t)amount;
    return true;
}
