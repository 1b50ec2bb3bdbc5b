// The functions that a module takes from others, and the slots through which it calls them.
#ifndef RESIL_LIBC_IMPORTS_H
#define RESIL_LIBC_IMPORTS_H

#include "state/modules.h"

struct import {
    const struct module *module;
    const char *name;
    const char *version; // null, as is the library, unless it is glibc's
    const char *library;
    void **slot; // in the global offset table
};

void imports_each(const struct module *module, void (*visit)(const struct import *import));

// Returns false, with errno set, if the slot cannot be written.
bool import_redirect(const struct import *import, const void *target);

// The function that the loader would bind, or null. It takes the loader's lock.
void *import_resolve(const struct import *import);

// libresil.
const struct module *imports_runtime(void);

// Its definition of `name`, in any version, or null.
void *imports_find_in_runtime(const char *name);

#endif
