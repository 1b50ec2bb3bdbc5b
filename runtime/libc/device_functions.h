// What Resil does about each function of CUDA and of OpenMP's offloading. The table is
// device_functions.def.
#ifndef RESIL_LIBC_DEVICE_FUNCTIONS_H
#define RESIL_LIBC_DEVICE_FUNCTIONS_H

#include "libc/functions.h"

// Null unless `symbol` is named as one of them. Safe in any thread and inside malloc.
const struct libc_group *device_function_group(const char *symbol);

#endif
