#include "supervisor/launcher_flags.h"

#include <string.h>

bool launcher_flag_is(const char *word, const char *name) {
    const char *given = word + strspn(word, "-");
    size_t length = strcspn(given, "=");
    return given != word && length == strlen(name) && strncmp(given, name, length) == 0;
}

char *launcher_flag_value(const struct words *command, size_t *at) {
    char *sign = strchr(command->items[*at], '=');
    return sign ? sign + 1 : *at + 1 < command->count ? command->items[++*at] : NULL;
}

char *launcher_flag_find(const struct words *command, const char *name, size_t *at) {
    for (*at = 1; *at < command->count; ++*at)
        if (launcher_flag_is(command->items[*at], name))
            return launcher_flag_value(command, at);
    return NULL;
}
