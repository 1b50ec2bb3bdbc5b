// Code that runs while MPI waits. Only Open MPI allows that.
#ifndef RESIL_MPI_PROGRESS_H
#define RESIL_MPI_PROGRESS_H

#include <dlfcn.h>
#include <stdbool.h>

// Has MPI call `hook` now and then, from any call. With null, only asks whether it can.
static inline bool progress_add_hook(int (*hook)(void)) {
    static int (*add)(int (*)(void));
    if (!add)
        add = dlsym(RTLD_DEFAULT, "opal_progress_register_lp");
    if (add && hook)
        add(hook);
    return add;
}

#endif
