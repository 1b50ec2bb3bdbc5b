#include "libc/device_functions.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static const struct libc_group groups[] = {
#define FUNCTIONS(class, names) {class, names, NULL, NULL},
#define REFUSED(reason, cure, names) {LIBC_REFUSED, names, reason, cure},
#include "libc/device_functions.def"
};

enum { NAME_LIMIT = 128 };

static bool lists(const struct libc_group *group, const char *name) {
    for (const char *at = group->names; *at; at += *at == ' ') {
        char pattern[NAME_LIMIT];
        size_t length = strcspn(at, " ");
        *(char *)mempcpy(pattern, at, length) = '\0';
        if (*pattern == *name && fnmatch(pattern, name, 0) == 0)
            return true;
        at += length;
    }
    return false;
}

const struct libc_group *device_function_group(const char *symbol) {
    if (strncmp(symbol, "_Z", 2) == 0)
        return NULL;
    const char *suffix = strstr(symbol, "_pts");
    suffix = suffix ? suffix : strstr(symbol, "_ptds");
    char name[NAME_LIMIT];
    snprintf(name, sizeof name, "%.*s", (int)(suffix ? (size_t)(suffix - symbol) : strlen(symbol)),
             symbol);
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        if (lists(&groups[i], name))
            return &groups[i];
    return NULL;
}
