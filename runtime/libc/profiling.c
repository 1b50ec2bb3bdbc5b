#include "libc/profiling.h"

#include "base/report.h"
#include "libc/imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

static bool is_starting = true;

static bool is_of_mpi(const char *name) {
    return strncmp(name, "MPI", strlen("MPI")) == 0;
}

void profiling_redirect(const struct import *import, const void *target) {
    if (target && *import->slot != target && !import_redirect(import, target))
        report_fatal("cannot protect the calls of %s in %s: %s; link it with -z norelro",
                     import->name, import->module->name, strerror(errno));
}

// libresil is linked ahead of the program's libraries, and would hide a tool among them.
static const void *find_hidden_tool(const char *name) {
    if (module_among_known(dlsym(RTLD_DEFAULT, name)) != imports_runtime())
        return NULL;
    const void *next = dlsym(RTLD_NEXT, name);
    const struct module *module = module_among_known(next);
    return module && module->class != MODULE_SYSTEM ? next : NULL;
}

// Once there may be threads, dlsym could deadlock with the loader.
static void bind_programs_call(const struct import *import) {
    if (*import->name == 'P' && is_of_mpi(import->name + 1))
        profiling_redirect(import, imports_find_in_runtime(import->name + 1));
    else if (is_starting && is_of_mpi(import->name))
        profiling_redirect(import, find_hidden_tool(import->name));
}

void profiling_bind(const struct module *module) {
    if (module->class != MODULE_SYSTEM)
        imports_each(module, bind_programs_call);
}

void profiling_end_start(void) {
    is_starting = false;
}
