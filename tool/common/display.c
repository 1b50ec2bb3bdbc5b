#include "common/display.h"

#include "common/text.h"

#include <unistd.h>

struct phrase display_bytes(double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    size_t unit = 0;
    for (; bytes >= 999.95 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1000;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*f %s", unit ? 1 : 0, bytes, units[unit]);
    return phrase;
}

struct phrase display_seconds(double seconds) {
    static const struct {
        double from, size;
        const char *name;
    } units[] = {{172800, 86400, "days"}, {7200, 3600, "h"},  {120, 60, "min"}, {1, 1, "s"},
                 {1e-4, 1e-3, "ms"},      {1e-9, 1e-6, "us"}, {0, 1e-3, "ms"}};
    size_t unit = 0;
    while (seconds < units[unit].from && units[unit].from > 0)
        unit++;
    double amount = seconds / units[unit].size;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*f %s", amount < 10 && amount > 0 ? 1 : 0, amount,
             units[unit].name);
    return phrase;
}

struct phrase display_count(unsigned long long count, const char *one, const char *many) {
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%llu %s", count, count == 1 ? one : many);
    return phrase;
}

void display_word(enum colour colour, const char *word) {
    const char *terminal = text_from_environment("TERM");
    if (isatty(STDOUT_FILENO) && !text_from_environment("NO_COLOR") && terminal &&
        !text_equal(terminal, "dumb"))
        printf("\033[1;%dm%s\033[0m", colour, word);
    else
        fputs(word, stdout);
}
