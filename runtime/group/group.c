#include "group.h"

#include "address.h"
#include "patience.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

static bool check_options(const struct resil_group_options *options, struct complaint complaint) {
    if (!options->key)
        return complain(complaint, "the options have no key; make one with resil_group_make_key, "
                                   "and give it to every member");
    if (options->period != 0 && !(options->period >= 0.001 && options->period <= 3600))
        return complain(complaint, "the period is %g; give 0.001 to 3600 seconds", options->period);
    if (!(options->suspicion >= 0 && options->suspicion <= 86400))
        return complain(complaint, "the suspicion time is %g; give 0 to 86400 seconds",
                        options->suspicion);
    if (options->metadata_size > RESIL_GROUP_METADATA_LIMIT)
        return complain(complaint, "the metadata has %zu bytes; shorten it to %d",
                        options->metadata_size, RESIL_GROUP_METADATA_LIMIT);
    if (options->metadata_size > 0 && !options->metadata)
        return complain(complaint, "the metadata is null, and has a size; give both or neither");
    if (options->metadata_size > 0 && options->is_observer)
        return complain(complaint, "nobody sees an observer's metadata; give it none");
    if (!seal_prepare())
        return complain(complaint, "libsodium cannot start; check that /dev/urandom is readable");
    return true;
}

static const char *cure_for(int cause) {
    switch (cause) {
    case EADDRINUSE:
        return "choose another port, or end the process that has this one";
    case EADDRNOTAVAIL:
    case EAFNOSUPPORT:
        return "give an address of this host, as `ip address` lists them";
    case EACCES:
        return "choose a port above 1023";
    default:
        return "check `ulimit -n` and the free memory";
    }
}

static int bind_or_complain(const uint8_t *address, uint16_t *port, int type,
                            struct complaint complaint) {
    int fd = address_bind(address, port, type);
    if (fd < 0)
        complain(complaint, "cannot bind %s port %u of %s: %m; %s",
                 type == SOCK_DGRAM ? "UDP" : "TCP", *port, address_format(address).text,
                 cure_for(errno));
    return fd;
}

static bool open_descriptors(struct resil_group *group, struct complaint complaint) {
    struct resil_group_card *card = &group->card;
    if ((group->udp = bind_or_complain(card->address, &card->udp_port, SOCK_DGRAM, complaint)) < 0)
        return false;
    int listener = bind_or_complain(card->address, &card->tcp_port, SOCK_STREAM, complaint);
    if (listener < 0)
        return false;
    door_open(&group->door, listener, card->id, &group->keys);
    if ((group->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return complain(complaint, "cannot make an eventfd: %m; %s", cure_for(errno));
    return true;
}

struct resil_group *group_open_at(const struct resil_group_options *options,
                                  struct resil_group_card card, struct complaint complaint) {
    errno = EINVAL;
    if (!check_options(options, complaint))
        return NULL;
    struct resil_group *group = malloc(sizeof *group);
    if (!group) {
        complain_of_memory(complaint);
        return NULL;
    }
    *group = (struct resil_group){.options = *options,
                                  .card = card,
                                  .udp = -1,
                                  .wake = -1,
                                  .door.listener = -1,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .progress = PTHREAD_COND_INITIALIZER};
    if (options->period == 0)
        group->options.period = 1;
    if (options->metadata_size > 0)
        memcpy(group->first_metadata, options->metadata, options->metadata_size);
    seal_derive(&group->keys, options->key);
    if (open_descriptors(group, complaint))
        return group;
    int cause = errno;
    group_free(group);
    errno = cause;
    return NULL;
}

struct resil_group *resil_group_open(const struct resil_group_options *options, char *error,
                                     size_t error_size) {
    struct complaint complaint = {error, error_size};
    struct resil_group_card card = {
        .id = options->id, .udp_port = options->port, .tcp_port = options->port};
    const char *objection = NULL;
    if (options->address)
        objection = address_parse(options->address, card.address);
    else
        address_choose(card.address);
    if (!objection)
        return group_open_at(options, card, complaint);
    errno = EINVAL;
    complain(complaint, "'%s' %s", options->address, objection);
    return NULL;
}

struct resil_group_card resil_group_card(const struct resil_group *group) {
    return group->card;
}

const char *resil_group_error(const struct resil_group *group) {
    return group->error;
}

static struct complaint own_complaint(struct resil_group *group) {
    return (struct complaint){group->error, sizeof group->error};
}

static bool check_cards(struct resil_group *group, const struct resil_group_card *cards,
                        size_t count) {
    struct complaint complaint = own_complaint(group);
    if (count >= RESIL_GROUP_MEMBER_LIMIT)
        return complain(complaint, "there are %zu cards; a group takes fewer than %d", count,
                        RESIL_GROUP_MEMBER_LIMIT);
    for (size_t i = 0; i < count; i++) {
        if (cards[i].udp_port == 0 || cards[i].tcp_port == 0)
            return complain(complaint, "card %zu has no port; take cards from resil_group_card", i);
        if (address_is_v4(cards[i].address) != address_is_v4(group->card.address))
            return complain(complaint,
                            "member %" PRIu64 " is at %s and this one at %s; give all IPv4 "
                            "addresses, or all IPv6",
                            cards[i].id, address_format(cards[i].address).text,
                            address_format(group->card.address).text);
    }
    return true;
}

static bool enroll(struct resil_group *group, const struct resil_group_card *card) {
    uint32_t number = roster_find(&group->roster, card->id);
    bool is_own = card->id == group->card.id;
    if ((is_own && !cards_are_equal(card, &group->card)) ||
        (number != NOBODY && !cards_are_equal(card, &group->roster.cards[number])))
        return complain(own_complaint(group),
                        "two members have the id %" PRIu64 "; give each its own", card->id);
    if (number != NOBODY || (is_own && group->options.is_observer))
        return true;
    return roster_add(&group->roster, card) != NOBODY || complain_of_memory(own_complaint(group));
}

static bool create_protocol(struct resil_group *group) {
    struct timespec calendar;
    clock_gettime(CLOCK_REALTIME, &calendar);
    double now = clock_now();
    struct swim_settings settings = {.self = group->card,
                                     .is_observer = group->options.is_observer,
                                     .period = group->options.period,
                                     .suspicion = group->options.suspicion,
                                     .epoch = (uint64_t)calendar.tv_sec * 1000000000 +
                                              calendar.tv_nsec - (uint64_t)(now * 1e9),
                                     .hooks = loop_hooks(group)};
    seal_random(&settings.seed, sizeof settings.seed);
    group->swim = swim_create(&settings, &group->roster, now);
    size_t size = group->options.metadata_size;
    return group->swim &&
           (size == 0 || swim_set_metadata(group->swim, group->first_metadata, size));
}

static bool start_locked(struct resil_group *group, const struct resil_group_card *cards,
                         size_t count, bool are_seeds) {
    struct complaint complaint = own_complaint(group);
    errno = EINVAL;
    if (group->swim)
        return complain(complaint, "the group was started before; start or join only once");
    if (!check_cards(group, cards, count))
        return false;
    if (group->options.is_observer && count == 0)
        return complain(complaint, "an observer has nobody to observe; give it a member's card");
    for (size_t i = 0; i < count && !are_seeds; i++)
        if (!enroll(group, &cards[i]))
            return false;
    if (!enroll(group, &group->card))
        return false;
    if (!create_protocol(group) || (are_seeds && !swim_join(group->swim, cards, count)))
        return complain_of_memory(complaint);
    if ((errno = loop_start(group)))
        return complain(complaint, "cannot start the group's thread: %m; raise `ulimit -u`");
    return true;
}

bool resil_group_start(struct resil_group *group, const struct resil_group_card *cards,
                       size_t count) {
    pthread_mutex_lock(&group->lock);
    bool has_started = start_locked(group, cards, count, false);
    pthread_mutex_unlock(&group->lock);
    return has_started;
}

static bool await_join(struct resil_group *group, double seconds) {
    struct patience patience = {.left = seconds};
    while (swim_is_joining(group->swim) && patience_lasts(&patience))
        loop_await(group, patience.slice);
    if (!swim_is_joining(group->swim))
        return true;
    errno = ETIMEDOUT;
    return complain(own_complaint(group),
                    "no member let this one join within %g s; check that one is running, that it "
                    "has the same key, and that UDP passes both ways",
                    seconds);
}

bool resil_group_join(struct resil_group *group, const struct resil_group_card *seeds, size_t count,
                      double seconds) {
    pthread_mutex_lock(&group->lock);
    bool has_joined = start_locked(group, seeds, count, true) && await_join(group, seconds);
    pthread_mutex_unlock(&group->lock);
    return has_joined;
}

struct resil_group *group_give_up(struct resil_group *group, struct complaint complaint) {
    int cause = errno;
    complain(complaint, "%s", group->error);
    resil_group_close(group);
    errno = cause;
    return NULL;
}

void resil_group_leave(struct resil_group *group) {
    pthread_mutex_lock(&group->lock);
    if (group->swim)
        swim_leave(group->swim);
    pthread_mutex_unlock(&group->lock);
}

void group_free(struct resil_group *group) {
    if (group->udp >= 0)
        close(group->udp);
    if (group->wake >= 0)
        close(group->wake);
    door_close(&group->door);
    swim_destroy(group->swim);
    roster_release(&group->roster);
    free(group->events);
    pthread_cond_destroy(&group->progress);
    pthread_mutex_destroy(&group->lock);
    explicit_bzero(&group->keys, sizeof group->keys);
    free(group);
}

void resil_group_close(struct resil_group *group) {
    if (!group)
        return;
    group->is_closing = true;
    pmix_unlink(group);
    if (loop_is_caller(group)) {
        group->was_closed_by_callback = true;
        return;
    }
    if (group->has_thread) {
        loop_wake(group);
        pthread_join(group->thread, NULL);
    }
    group_free(group);
}
