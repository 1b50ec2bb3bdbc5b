#include "state/slots.h"

#include "base/buffer.h"
#include "base/thread.h"

#include <string.h>
#include <sys/mman.h>

enum { SLOTS_AT_ONCE = 64 };
#define POOL_SPAN (HEAP_ZONE_SPAN / 8)

static struct pool {
    size_t least_size, slot_size;
    struct buffer is_taken; // bool, for each slot that is mapped
} pools[SLOT_KINDS] = {[SLOT_OF_STREAM] = {.least_size = 216, .slot_size = 1 << 10},
                       [SLOT_OF_HANDLE] = {.least_size = 800, .slot_size = 8 << 10}};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

FAST_THREAD_LOCAL struct slot_request slots_request;

static char *address_of(const struct pool *pool, size_t index) {
    return (char *)(AREA_OF_SLOTS + (size_t)(pool - pools) * POOL_SPAN + index * pool->slot_size);
}

static bool grow(struct pool *pool) {
    if (mmap(address_of(pool, pool->is_taken.size), SLOTS_AT_ONCE * pool->slot_size,
             PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
             0) == MAP_FAILED)
        return false;
    memset(buffer_extend(&pool->is_taken, SLOTS_AT_ONCE), false, SLOTS_AT_ONCE);
    return true;
}

static size_t first_free(const struct buffer *is_taken) {
    const char *found = is_taken->size ? memchr(is_taken->data, false, is_taken->size) : NULL;
    return found ? (size_t)(found - is_taken->data) : is_taken->size;
}

void *slots_take(size_t size) {
    struct pool *pool = &pools[slots_request.kind];
    if (size < pool->least_size || size > pool->slot_size)
        return NULL;
    slots_request.kind = SLOT_NONE;
    HOLDING(&lock);
    size_t index = slots_request.number ? slots_request.number - 1 : first_free(&pool->is_taken);
    while (index >= pool->is_taken.size)
        if (!grow(pool))
            return NULL;
    if (pool->is_taken.data[index])
        return NULL;
    pool->is_taken.data[index] = true;
    return memset(address_of(pool, index), 0, size);
}

static struct pool *pool_of(const void *block) {
    return &pools[((uintptr_t)block - AREA_OF_SLOTS) / POOL_SPAN];
}

uint32_t slots_number_of(const void *block) {
    return slots_contain(block)
               ? (uint32_t)((uintptr_t)block % POOL_SPAN / pool_of(block)->slot_size) + 1
               : 0;
}

void slots_free(void *block) {
    HOLDING(&lock);
    pool_of(block)->is_taken.data[slots_number_of(block) - 1] = false;
}
