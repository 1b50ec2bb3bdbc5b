#include "base/map.h"

#include "base/buffer.h"
#include "base/context.h"

#include <stdlib.h>
#include <string.h>

static uint64_t *slot_at(const struct map *map, size_t index) {
    return map->slots + index * (1 + map->value_size / 8);
}

static size_t home_of(const struct map *map, uint64_t key) {
    return hash_mix(0, key) & (map->capacity - 1);
}

// The index that holds `key`, or the empty one where it belongs.
static inline size_t probe(const struct map *map, uint64_t key) {
    size_t index = home_of(map, key);
    while (*slot_at(map, index) && *slot_at(map, index) != key)
        index = (index + 1) & (map->capacity - 1);
    return index;
}

void *map_find(const struct map *map, uint64_t key) {
    if (!map->count)
        return NULL;
    uint64_t *slot = slot_at(map, probe(map, key));
    return *slot ? slot + 1 : NULL;
}

static void grow(struct map *map) {
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 64;
    map->slots = checked_calloc(map->capacity, 8 + map->value_size);
    for (size_t i = 0; i < old.capacity; i++) {
        const uint64_t *slot = slot_at(&old, i);
        if (*slot)
            memcpy(slot_at(map, probe(map, *slot)), slot, 8 + map->value_size);
    }
    map_release(&old);
}

void *map_insert(struct map *map, uint64_t key, bool *is_new) {
    if (2 * map->count >= map->capacity)
        grow(map);
    uint64_t *slot = slot_at(map, probe(map, key));
    if (is_new)
        *is_new = !*slot;
    if (!*slot) {
        *slot = key;
        memset(slot + 1, 0, map->value_size);
        map->count++;
    }
    return slot + 1;
}

bool map_remove(struct map *map, uint64_t key) {
    if (!map_find(map, key))
        return false;
    // Later keys of the same run move back into the gap, so that no tombstone is needed.
    size_t mask = map->capacity - 1;
    size_t gap = probe(map, key);
    for (size_t i = (gap + 1) & mask; *slot_at(map, i); i = (i + 1) & mask) {
        size_t home = home_of(map, *slot_at(map, i));
        if (((i - home) & mask) >= ((i - gap) & mask)) {
            memcpy(slot_at(map, gap), slot_at(map, i), 8 + map->value_size);
            gap = i;
        }
    }
    *slot_at(map, gap) = 0;
    map->count--;
    return true;
}

void *map_next(const struct map *map, size_t *cursor) {
    while (*cursor < map->capacity) {
        uint64_t *slot = slot_at(map, (*cursor)++);
        if (*slot)
            return slot + 1;
    }
    return NULL;
}

void map_release(struct map *map) {
    IN_RUNTIME;
    free(map->slots);
    *map = (struct map){.value_size = map->value_size};
}
