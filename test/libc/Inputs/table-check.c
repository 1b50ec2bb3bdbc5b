// Holds the table against two lists of symbols: glibc's functions, and what libresil exports.
#include "libc/functions.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_LIMIT = 256, LIST_LIMIT = 16384 };

struct list {
    char names[LIST_LIMIT][NAME_LIMIT];
    size_t count;
};

static struct list glibc, runtime;
static int faults;

static void read_list(struct list *list, const char *path) {
    FILE *file = fopen(path, "r");
    while (file && list->count < LIST_LIMIT && fscanf(file, "%255s", list->names[list->count]) == 1)
        list->count++;
    if (!list->count || fclose(file) != 0)
        abort();
}

static bool holds(const struct list *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->names[i], name) == 0)
            return true;
    return false;
}

static void complain(const char *name, const char *fault) {
    printf("%s: %s\n", name, fault);
    faults++;
}

static void check_group(const struct libc_group *group) {
    for (const char *at = group->names; *at; at += *at == ' ') {
        char name[NAME_LIMIT];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(at, " "), at);
        if (libc_function_of(name).base != at)
            complain(name, "twice in the table");
        at += strlen(name);
    }
}

static void check_symbol(const char *name) {
    const struct libc_group *group = libc_function_of(name).group;
    if (!group)
        complain(name, "has no class");
    else if (group->class == LIBC_INTERPOSED && !holds(&runtime, name))
        complain(name, "classed as interposed, but libresil lacks it");
    else if (group->class != LIBC_INTERPOSED && holds(&runtime, name))
        complain(name, "exported by libresil, but not classed as interposed");
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    read_list(&glibc, argv[1]);
    read_list(&runtime, argv[2]);
    for (size_t i = 0; libc_group_at(i); i++)
        check_group(libc_group_at(i));
    for (size_t i = 0; i < glibc.count; i++)
        check_symbol(glibc.names[i]);
    return faults != 0;
}
