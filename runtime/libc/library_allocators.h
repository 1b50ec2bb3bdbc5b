// OpenMP's and MKL's allocators. Those libraries are not saved, so what the program asks of them
// comes from its own heap instead.
#ifndef RESIL_LIBC_LIBRARY_ALLOCATORS_H
#define RESIL_LIBC_LIBRARY_ALLOCATORS_H

// What stands in for the function of that name, or null.
const void *library_allocator_for(const char *function);

#endif
