// The program's heap. It lies at the same address in every process and holds its own bookkeeping,
// so restoring its bytes restores every block in place, and pointers into it need no relocation.
#ifndef RESIL_STATE_HEAP_H
#define RESIL_STATE_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Clear of the executable, the libraries, the stack and the sanitizers' shadow on 47-bit systems.
#define HEAP_BASE ((uintptr_t)0x200000000000)
#define HEAP_ZONE_SPAN ((uintptr_t)1 << 40)

// Threads have zones of their own, so that their timing never moves the main thread's blocks.
// Likewise requests and messages, which a replay does not repeat, never move the other MPI objects.
enum {
    HEAP_MAIN_ZONE,
    HEAP_RUNTIME_ZONE,
    HEAP_TRAFFIC_ZONE,
    HEAP_FIRST_THREAD_ZONE,
    HEAP_ZONES = 19
};

enum { HEAP_ALIGNMENT = 16, HEAP_TYPE_LIMIT = 1 << 17 };

enum block_shape {
    BLOCK_UNTYPED = 1,
    BLOCK_ELEMENTS,  // an array of its type
    BLOCK_NEW_ARRAY, // the same, after the count that `new[]` puts first
    BLOCK_HEADER,    // one object of its type, then untyped bytes
    BLOCK_POOL,      // handed out in parts, so no one type fits
    BLOCK_RUNTIME,   // `type` counts the pointers that it begins with; numbers follow
};

// The `type` of an untyped block that code built without the wrapper has allocated.
enum { BLOCK_OF_LIBRARY = 1 };

struct block {
    char *start;
    size_t size;
    enum block_shape shape;
    unsigned type;
};

static inline bool heap_contains(const volatile void *address) {
    return (uintptr_t)address - HEAP_BASE < HEAP_ZONES * HEAP_ZONE_SPAN;
}

static inline bool heap_is_of_threads(const volatile void *address) {
    return heap_contains(address) &&
           (uintptr_t)address >= HEAP_BASE + HEAP_FIRST_THREAD_ZONE * HEAP_ZONE_SPAN;
}

static inline bool heap_is_of_runtime(const volatile void *address) {
    return heap_contains(address) && !heap_is_of_threads(address) &&
           (uintptr_t)address >= HEAP_BASE + HEAP_RUNTIME_ZONE * HEAP_ZONE_SPAN;
}

// These return null and set errno when memory runs out. `alignment` is a power of two.
void *heap_allocate(size_t size, size_t alignment);
void *heap_allocate_zeroed(size_t size);
void *heap_resize(void *start, size_t size);
void heap_free(void *start);

// Zeroed memory for what the runtime itself wants restored, with pointers in its first
// `pointer_bytes` only. Lack of memory ends the job.
void *heap_allocate_for_runtime(unsigned zone, size_t size, size_t pointer_bytes);

// A struct whose pointers all come before the member `first_number`, and `extra` bytes after it.
#define HEAP_NEW(type, first_number, extra)                                                        \
    ((type *)heap_allocate_for_runtime(HEAP_RUNTIME_ZONE, sizeof(type) + (extra),                  \
                                       offsetof(type, first_number)))

char *heap_copy_text(const char *text);

// Finds the live block that holds `address`.
bool heap_find(const volatile void *address, struct block *block);
void heap_set_type(const struct block *block, enum block_shape shape, unsigned type);

// The rest is for the main thread, while no other allocates.

// Carries out the frees that other threads have asked for.
void heap_settle(void);
// Outside loops those frees wait, so that a replayed set-up gives the same addresses.
void heap_settle_eagerly(bool eagerly);
// Outside loops new blocks then start as zeros, so that what set-up leaves unset does
// not depend on what it has freed.
void heap_clear_in_set_up(void);
void heap_each_block(void (*visit)(const struct block *block, void *argument), void *argument);
// Visits the ranges whose bytes make up the heap's state.
void heap_each_extent(void (*visit)(char *start, size_t size, void *argument), void *argument);
// Equal in two processes whose blocks lie alike.
uint64_t heap_layout_digest(void);

struct heap_outline {
    uint32_t pages[HEAP_ZONES];
};

void heap_get_outline(struct heap_outline *outline);
// To restore: prepare with the saved outline, copy the saved extents back, clear the rest.
bool heap_prepare_restore(const struct heap_outline *outline);
void heap_clear_unused(void);

#endif
