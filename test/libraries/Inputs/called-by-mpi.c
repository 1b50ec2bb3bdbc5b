#define _GNU_SOURCE
#include "../../support/raw_calls.h"

#include <dlfcn.h>

static long called_in;

int hwloc_topology_init(void *topology) {
    called_in = raw_call(SYS_getpid, 0, 0, 0, 0);
    return ((int (*)(void *))dlsym(RTLD_NEXT, __func__))(topology);
}

int was_called_in_this_process(void) {
    return called_in == raw_call(SYS_getpid, 0, 0, 0, 0);
}
