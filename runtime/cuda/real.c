#include "cuda/real.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

const struct device_services *services;

void *real_find(enum library library, const char *name, void **cache) {
    void *handle = library == DRIVER ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) : RTLD_NEXT;
    return *cache = handle ? dlsym(handle, name) : NULL;
}

void *real_require(enum library library, const char *name, void **cache) {
    if (real_find(library, name, cache))
        return *cache;
    static const char format[] = "no library of the program has %s; link the program itself to "
                                 "CUDA's shared library with that function, from CUDA 12 or later";
    if (services)
        services->fail(format, name);
    fprintf(stderr, format, name);
    abort();
}

void real_check(int error, const char *call) {
    if (error)
        services->fail("CUDA reports \"%s\" to Resil's call of %s; if a kernel of the program is "
                       "at fault, compute-sanitizer shows which",
                       REAL(cudaGetErrorString)(error), call);
}

int current_device(void) {
    int device = 0;
    REAL(cudaGetDevice)(&device);
    return device;
}

int enter_device(int device) {
    int former = current_device();
    if (REAL(cudaSetDevice)(device) != CUDA_OK)
        services->fail("this rank has used GPU %d, which this process cannot; give the spares and "
                       "a resumed job as many GPUs as the ranks had, in CUDA_VISIBLE_DEVICES too",
                       device);
    return former;
}

static bool is_active(int device) {
    unsigned flags;
    int is_active;
    return OF_DRIVER(cuDevicePrimaryCtxGetState)(device, &flags, &is_active) == CUDA_OK &&
           is_active;
}

// To choose a device starts it, and a program that has chosen none may not want the first.
void leave_device(const int *former) {
    if (*former != current_device() && is_active(*former))
        REAL(cudaSetDevice)(*former);
}

int next_active_device(int device) {
    __typeof__(&cuDeviceGetCount) get_count = OF_DRIVER_IF_ANY(cuDeviceGetCount);
    int count;
    if (!get_count || get_count(&count) != CUDA_OK)
        return -1;
    while (++device < count)
        if (is_active(device))
            return device;
    return -1;
}
