// What callers ask of a group and tell it. Before its start it knows nobody.
#include "group.h"

#include "patience.h"

#include <string.h>

size_t resil_group_members(struct resil_group *group, struct resil_group_member *members,
                           size_t capacity) {
    pthread_mutex_lock(&group->lock);
    size_t count = group->swim ? group->roster.count : 0;
    for (size_t i = 0; i < count && i < capacity; i++)
        swim_describe(group->swim, i, &members[i]);
    pthread_mutex_unlock(&group->lock);
    return count;
}

bool resil_group_find(struct resil_group *group, uint64_t id, struct resil_group_member *member) {
    pthread_mutex_lock(&group->lock);
    uint32_t number = group->swim ? roster_find(&group->roster, id) : NOBODY;
    if (number != NOBODY)
        swim_describe(group->swim, number, member);
    pthread_mutex_unlock(&group->lock);
    return number != NOBODY;
}

struct resil_group_counters resil_group_counters(struct resil_group *group) {
    struct resil_group_counters counters = {0};
    pthread_mutex_lock(&group->lock);
    if (group->swim)
        counters = swim_counters(group->swim);
    counters.unauthenticated = group->unauthenticated;
    pthread_mutex_unlock(&group->lock);
    counters.sent_bytes += counters.sent * SEAL_SIZE;
    return counters;
}

bool resil_group_has_majority(struct resil_group *group) {
    pthread_mutex_lock(&group->lock);
    bool has_majority = group->swim && swim_has_majority(group->swim);
    pthread_mutex_unlock(&group->lock);
    return has_majority;
}

static bool succeeds_unless(int cause) {
    if (cause)
        errno = cause;
    return cause == 0;
}

static int ping_locked(struct resil_group *group, uint64_t id, double seconds) {
    if (!group->swim || roster_find(&group->roster, id) == NOBODY)
        return ENOENT;
    struct pinger pinger = {id, swim_new_token(group->swim), false, group->pingers};
    group->pingers = &pinger;
    struct patience patience = {.left = seconds};
    for (double resend = 0; !pinger.is_answered && patience_lasts(&patience);) {
        // Another pinger's answer wakes this one too.
        if (patience.since >= resend) {
            swim_ping(group->swim, id, pinger.token);
            resend = patience.since + patience.slice;
        }
        loop_await(group, resend - patience.since);
    }
    struct pinger **link = &group->pingers;
    while (*link != &pinger)
        link = &(*link)->next;
    *link = pinger.next;
    return pinger.is_answered ? 0 : ETIMEDOUT;
}

bool resil_group_ping(struct resil_group *group, uint64_t id, double seconds) {
    pthread_mutex_lock(&group->lock);
    int cause = loop_is_caller(group) ? EDEADLK : ping_locked(group, id, seconds);
    pthread_mutex_unlock(&group->lock);
    return succeeds_unless(cause);
}

bool resil_group_knock(struct resil_group *group, uint64_t id, double seconds) {
    struct resil_group_member member;
    if (loop_is_caller(group))
        return succeeds_unless(EDEADLK);
    if (!resil_group_find(group, id, &member))
        return succeeds_unless(ENOENT);
    return succeeds_unless(knock_at(&member.card, &group->keys, seconds));
}

bool resil_group_set_metadata(struct resil_group *group, const void *metadata, size_t size) {
    if (size > RESIL_GROUP_METADATA_LIMIT || (size > 0 && !metadata) || group->options.is_observer)
        return false;
    bool is_set = true;
    pthread_mutex_lock(&group->lock);
    if (group->swim)
        is_set = swim_set_metadata(group->swim, metadata, size);
    else if ((group->options.metadata_size = size) > 0)
        memcpy(group->first_metadata, metadata, size);
    pthread_mutex_unlock(&group->lock);
    return is_set;
}

bool resil_group_report_death(struct resil_group *group, uint64_t id) {
    pthread_mutex_lock(&group->lock);
    bool is_known = group->swim && swim_report_death(group->swim, id);
    pthread_mutex_unlock(&group->lock);
    return is_known;
}
