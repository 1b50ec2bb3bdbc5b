#include <stdlib.h>

size_t bytes_allocated;

static int count_call(void) {
    static int calls;
    return ++calls;
}

void *xmalloc(size_t size) {
    void *block = malloc(size);
    if (!block)
        abort();
    bytes_allocated += size;
    count_call();
    return block;
}

double allocated_so_far(void) {
    return (double)bytes_allocated * count_call();
}
