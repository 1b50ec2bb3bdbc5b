// A hash table from nonzero 64-bit keys to values of one fixed size, and the hashes that feed it.
#ifndef RESIL_BASE_MAP_H
#define RESIL_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map {
    size_t value_size; // a multiple of 8
    size_t count;
    size_t capacity;
    uint64_t *slots;
};

#define MAP_OF(type) {.value_size = (sizeof(type) + 7) / 8 * 8}

// Pointers to values go stale at the next insertion or removal.
void *map_find(const struct map *map, uint64_t key);
// Returns the key's value, zeroed if the key is new. `is_new` may be null.
void *map_insert(struct map *map, uint64_t key, bool *is_new);
bool map_remove(struct map *map, uint64_t key);
// Visits every value: start `cursor` at 0, and stop at null.
void *map_next(const struct map *map, size_t *cursor);
void map_release(struct map *map);

// `hash` must be 0 or a hash: two plain numbers would collide whenever their XOR is the same.
static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U + 0x632be59bd9b4e019U;
    return hash ^ (hash >> 29);
}

// FNV-1a, which the instrumenter also uses for the identity of types.
static inline uint64_t hash_text(const char *text) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    return hash;
}

static inline uint64_t hash_bytes(const char *bytes, size_t size) {
    uint64_t hash = size;
    for (size_t i = 0; i < size; i++)
        hash = hash_mix(hash, (unsigned char)bytes[i]);
    return hash;
}

#endif
