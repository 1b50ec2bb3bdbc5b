// The hosts that the job may use: those in the launcher's arguments, or else the scheduler's.
#ifndef RESIL_SUPERVISOR_ALLOCATION_H
#define RESIL_SUPERVISOR_ALLOCATION_H

#include "common/words.h"
#include "options/launchers.h"

enum { SLOTS_UNKNOWN = 0 };

struct host {
    char *name;
    int slots;
    bool is_lost;
    int processes; // of the next launch, if placement.h has placed them
};

// Empty if no hosts are named, or if they are named in a way that is not understood.
struct allocation {
    struct host *hosts;
    size_t count;
};

struct allocation allocation_read(enum launcher_kind kind, const struct words *command);

// Adds the words of the launcher's command that do not name hosts.
void allocation_copy_other_words(struct words *others, enum launcher_kind kind,
                                 const struct words *command);

// The next hostfile that the command names after word `*at`, which is moved to the word that ends
// with it; or NULL.
const char *allocation_next_hostfile(enum launcher_kind kind, const struct words *command,
                                     size_t *at);

// One may have the domain and the other not.
bool allocation_is_same_name(const char *left, const char *right);
// The host that calls itself `name`, or else has the numeric `address`; or NULL.
struct host *allocation_find(const struct allocation *allocation, const char *name,
                             const char *address);

size_t allocation_hosts_left(const struct allocation *allocation);
// A host whose slots are unknown counts for `assumed`.
long allocation_slots_left(const struct allocation *allocation, long assumed);
// At most `limit` of them, with commas between. The caller frees the text.
char *allocation_names_left(const struct allocation *allocation, size_t limit);

void allocation_free(struct allocation *allocation);

#endif
