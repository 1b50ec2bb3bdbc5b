// Built under the name of a library that Resil does not save.
#include <stdlib.h>
#include <sys/mman.h>

void *MKL_malloc(size_t size, int alignment) {
    return aligned_alloc((size_t)alignment, size);
}

void MKL_free(void *block) {
    free(block);
}

double *unknown_allocator(int maps) {
    return maps ? mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                : calloc(512, sizeof(double));
}
