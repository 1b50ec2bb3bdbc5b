#include "values/access_path.h"

#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_PATH = 120, OWNER_NAMES = 3 };

static size_t write_into(const struct access_path *access, char text[LONGEST_PATH + 1]) {
    size_t used = access->before ? write_into(access->before, text) : 0,
           room = LONGEST_PATH + 1 - used;
    SCOPED_BUFFER(subscripts);
    if (!access->name && access->bounds && access->bounds->rank) {
        bounds_print_subscripts(access->bounds, (uint64_t)access->index, &subscripts);
        snprintf(text + used, room, "%s", subscripts.data);
    } else if (!access->name) {
        snprintf(text + used, room, "[%" PRId64 "]", access->index);
    } else {
        snprintf(text + used, room, "%s%s",
                 !used || !*access->name ? ""
                 : access->is_component  ? "%"
                                         : ".",
                 access->name);
    }
    return used + strlen(text + used);
}

char *access_path_write(const struct access_path *access) {
    char text[LONGEST_PATH + 1];
    if (write_into(access, text) == LONGEST_PATH)
        stpcpy(text + LONGEST_PATH - 3, "...");
    return text_format("%s", text);
}

static char *without_indices(const char *path, int names) {
    char *text = text_format("%s", path), *end = text;
    for (; *path && (!strchr(".%", *path) || --names > 0); path++)
        if (*path == '[' || (*path == '(' && end != text))
            path += strcspn(path + 1, "])") + (strpbrk(path, "])") != NULL);
        else
            *end++ = *path;
    *end = '\0';
    return text;
}

char *access_path_owner(const char *path) {
    return without_indices(path, OWNER_NAMES);
}

char *access_path_pattern(const char *path) {
    char *plain = without_indices(path, LONGEST_PATH), *names = text_format(".%s", plain),
         *end = names;
    for (const char *at = names; *at; at++) {
        bool is_arrow = text_starts_with(at, "->");
        *end++ = (char)(is_arrow || *at == '%' ? '.' : *at);
        at += is_arrow;
    }
    *end = '\0';
    free(plain);
    return names;
}

bool access_path_ends_with(const struct access_path *access, const char *pattern) {
    const char *last = strrchr(pattern, '.');
    if (!text_equal(last + 1, access->name))
        return false;
    if (last == pattern)
        return true;
    char *path = access_path_write(access), *names = access_path_pattern(path);
    bool does = strlen(names) >= strlen(pattern) &&
                text_equal(names + strlen(names) - strlen(pattern), pattern);
    free(names);
    free(path);
    return does;
}
