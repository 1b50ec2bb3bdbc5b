// A member with its sockets and its thread, around the protocol in core/.
#ifndef RESIL_GROUP_GROUP_H
#define RESIL_GROUP_GROUP_H

#include "complaint.h"
#include "core/swim.h"
#include "knock.h"

#include <pthread.h>
#include <stdatomic.h>

struct event {
    enum resil_group_change change;
    struct resil_group_member member;
};

// A thread in resil_group_ping.
struct pinger {
    uint64_t id;
    uint32_t token;
    bool is_answered;
    struct pinger *next;
};

struct resil_group {
    struct resil_group_options options; // without what it pointed to
    struct resil_group_card card;
    struct keys keys;
    int udp, wake;
    struct door door;
    struct pmix_link *pmix;
    char error[RESIL_GROUP_ERROR_SIZE];

    pthread_t thread;
    bool has_thread, was_closed_by_callback;
    atomic_bool is_closing;

    // The lock guards all that follows.
    pthread_mutex_t lock;
    pthread_cond_t progress; // a ping is answered, or the join is done
    struct roster roster;
    struct swim *swim; // null until the start
    unsigned char first_metadata[RESIL_GROUP_METADATA_LIMIT];
    struct event *events;
    size_t event_count, event_capacity;
    struct pinger *pingers;
    uint64_t unauthenticated;
};

// `card` has the id, the address and the ports, which may be 0.
struct resil_group *group_open_at(const struct resil_group_options *options,
                                  struct resil_group_card card, struct complaint complaint);
// Closes a group whose start has failed, and passes its message on. Returns null.
struct resil_group *group_give_up(struct resil_group *group, struct complaint complaint);
void group_free(struct resil_group *group);

// loop.c: the group's thread.
struct swim_hooks loop_hooks(struct resil_group *group);
// Returns 0 or an errno.
int loop_start(struct resil_group *group);
void loop_wake(struct resil_group *group);
bool loop_is_caller(const struct resil_group *group);
// Waits for `progress`, for `seconds` at most. The caller holds the lock.
void loop_await(struct resil_group *group, double seconds);

// pmix.c
void pmix_unlink(struct resil_group *group);

#endif
