#include "entry/mpi_callers.h"

#include "libc/imports.h"

// A callback of the program's that ends with a call has the runtime as that one's caller.
bool called_by_mpi(const void *caller) {
    const struct module *module = module_of(caller);
    return module && module->class == MODULE_SYSTEM && module != imports_runtime();
}
