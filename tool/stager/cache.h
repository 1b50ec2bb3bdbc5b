// This host's index and copies, as the server writes them.
#ifndef RESIL_STAGER_CACHE_H
#define RESIL_STAGER_CACHE_H

#include "stage/index.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

extern struct cache {
    char *directory;
    struct index *index;
    int index_file;
    size_t limit, used; // bytes of copies
} cache;

// Returns NULL, or the reason why it cannot be made.
char *cache_create(const char *parent, size_t limit);
// From now on the host's processes see whether this one lives.
void cache_claim(void);
void cache_turn(bool is_on);

// Returns the entry that stands for the key. Only a mark hides an earlier one. NULL if the index is
// full. `head` gives the subject, finding, round and size of the value.
const struct entry *cache_add(const struct entry *head, const char *key, const void *value);
bool cache_is_entry(const void *data, size_t size);
size_t cache_size_of(const struct entry *entry);
// In the order in which they were added, hidden ones too. NULL gives the first, and ends them.
const struct entry *cache_next(const struct entry *entry);

// A copy on its way in. A failure shows only at the end.
struct draft {
    XXH3_state_t hash; // against damage; the links keep strangers out
    char *path;
    int file; // negative once it has failed
    size_t reserved;
};

void cache_begin_copy(struct draft *draft, size_t size);
void cache_extend_copy(struct draft *draft, const void *bytes, size_t size);
// Adds the entry. With `sets_hash` the hash is taken from the copy; else it is checked. If that
// fails, or `content` is NULL, the file is left to the file system.
const struct entry *cache_finish_copy(struct draft *draft, const char *path,
                                      const struct content *content, bool sets_hash);
void cache_drop_copy(struct draft *draft);
int cache_open_copy(const char *path);

#endif
