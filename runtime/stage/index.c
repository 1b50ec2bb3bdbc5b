#include "stage/index.h"

#include <string.h>

uint32_t index_hash(const char *text) {
    uint32_t hash = 2166136261U;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619U;
    return hash;
}

_Atomic uint32_t *index_bucket(struct index *index, enum subject subject, const char *key) {
    uint32_t hash = index_hash(key);
    return &index->buckets[((hash >> 16 ^ hash) + subject) % INDEX_BUCKETS];
}

const struct entry *index_find(struct index *index, enum subject subject, const char *key) {
    for (uint32_t offset = *index_bucket(index, subject, key); offset;) {
        const struct entry *entry = (const struct entry *)((const char *)index + offset);
        if (entry->subject == subject && strcmp(entry->key, key) == 0)
            return entry;
        offset = entry->next;
    }
    return NULL;
}

const void *entry_value(const struct entry *entry) {
    return entry->key + entry->key_size;
}

const struct listed_name *listing_find(const struct entry *listing, const char *name) {
    const struct listing *list = entry_value(listing);
    uint32_t hash = index_hash(name);
    for (const struct listed_name *at = list->names; at < list->names + list->count; at++)
        if (at->hash == hash && strcmp((const char *)list + at->offset, name) == 0)
            return at;
    return NULL;
}

void stage_parent(const char *path, char parent[STAGE_PATH_SIZE]) {
    size_t length = (size_t)(strrchr(path, '/') - path);
    memcpy(parent, path, length ? length : 1);
    parent[length ? length : 1] = '\0';
}

static bool is_settled_mark(struct index *index, const struct entry *entry) {
    return entry && entry->round && entry->round <= index->settled_round;
}

bool index_allows_write(struct index *index, const char *path) {
    char parent[STAGE_PATH_SIZE];
    stage_parent(path, parent);
    const struct entry *listing = index_find(index, SUBJECT_LISTING, parent);
    return is_settled_mark(index, listing) &&
           (!listing_find(listing, strrchr(path, '/') + 1) ||
            is_settled_mark(index, index_find(index, SUBJECT_STATUS, path)));
}
