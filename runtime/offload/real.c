#include "offload/real.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

const struct device_services *services;

void *real_require(const char *name, void **cache) {
    if ((*cache = dlsym(RTLD_NEXT, name)))
        return *cache;
    static const char format[] = "no library of the program has %s; offload with Clang 19 or later";
    if (services)
        services->fail(format, name);
    fprintf(stderr, format, name);
    abort();
}

int real_enter(void) {
    return services ? services->enter() : 0;
}

void real_leave(const int *entered) {
    if (services)
        services->leave(entered);
}

void *append_item(void *array, size_t *count, size_t item_size) {
    char **items = (char **)array;
    if (!(*items = reallocarray(*items, *count + 1, item_size)))
        abort();
    return *items + (*count)++ * item_size;
}
