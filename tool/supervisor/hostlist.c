#include "supervisor/hostlist.h"

#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { NAMES_LIMIT = 1 << 20 };

// A name may hold several ranges, as "rack[1-2]node[1-4]" does.
// NOLINTNEXTLINE(misc-no-recursion): once for each pair of brackets
static bool expand_name(struct words *names, const char *name) {
    const char *open = strchr(name, '['), *close = strchr(name, ']');
    if (!open || !close) {
        words_add(names, name);
        return !open && !close && names->count <= NAMES_LIMIT;
    }
    for (const char *range = open + 1; isdigit((unsigned char)*range);) {
        char *end;
        unsigned long first = strtoul(range, &end, 10), last = first;
        int width = (int)(end - range);
        if (*end == '-')
            last = strtoul(end + 1, &end, 10);
        bool is_good = first <= last && (*end == ',' || end == close);
        for (unsigned long number = first; is_good && number <= last; number++) {
            char *longer =
                text_format("%.*s%0*lu%s", (int)(open - name), name, width, number, close + 1);
            is_good = expand_name(names, longer);
            free(longer);
        }
        if (!is_good || end == close)
            return is_good;
        range = end + 1;
    }
    return false;
}

bool hostlist_expand(struct words *names, const char *list) {
    while (*list) {
        int length = 0;
        for (bool is_inside = false; list[length] && (is_inside || list[length] != ','); length++)
            is_inside = list[length] == '[' || (is_inside && list[length] != ']');
        char *name = text_format("%.*s", length, list);
        bool is_good = length == 0 || expand_name(names, name);
        free(name);
        if (!is_good)
            return false;
        list += length + (list[length] == ',');
    }
    return true;
}

int hostlist_count_at(const char *counts, size_t index) {
    while (isdigit((unsigned char)*counts)) {
        char *end;
        int count = (int)strtol(counts, &end, 10);
        size_t repeats = text_starts_with(end, "(x") ? strtoul(end + 2, &end, 10) : 1;
        if (index < repeats)
            return count;
        index -= repeats;
        counts = end + strspn(end, "),");
    }
    return 0;
}
