#include "group.h"

#include "address.h"
#include "core/wire.h"
#include "patience.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

// A flood must not keep the thread from its timers, nor from closing.
enum { DATAGRAMS_PER_TURN = 128 };

enum { WATCH_UDP, WATCH_WAKE, WATCH_DOOR };

static _Thread_local const struct resil_group *served_group;

bool loop_is_caller(const struct resil_group *group) {
    return served_group == group;
}

void loop_wake(struct resil_group *group) {
    eventfd_write(group->wake, 1);
}

void loop_await(struct resil_group *group, double seconds) {
    struct timespec until = as_timespec(clock_now() + seconds);
    pthread_cond_clockwait(&group->progress, &group->lock, CLOCK_MONOTONIC, &until);
}

// A datagram that cannot be sent is one more that is lost.
static void send_datagram(void *context, const struct resil_group_card *to,
                          const unsigned char *bytes, size_t size) {
    struct resil_group *group = context;
    unsigned char datagram[WIRE_LIMIT + SEAL_SIZE];
    memcpy(datagram, bytes, size);
    seal_make(&group->keys, PURPOSE_DATAGRAM, bytes, size, datagram + size);
    struct endpoint endpoint = address_endpoint(to->address, to->udp_port);
    sendto(group->udp, datagram, size + SEAL_SIZE, MSG_NOSIGNAL, &endpoint.any, endpoint.size);
}

static void queue_event(void *context, enum resil_group_change change,
                        const struct resil_group_member *member) {
    struct resil_group *group = context;
    if (!group->options.callback)
        return;
    if (group->event_count == group->event_capacity) {
        size_t capacity = 2 * group->event_capacity + 1;
        struct event *events = realloc(group->events, capacity * sizeof *events);
        if (!events)
            return;
        group->events = events;
        group->event_capacity = capacity;
    }
    group->events[group->event_count++] = (struct event){change, *member};
    if (!loop_is_caller(group))
        loop_wake(group);
}

static void release_pinger(void *context, uint64_t id, uint32_t token) {
    struct resil_group *group = context;
    for (struct pinger *pinger = group->pingers; pinger; pinger = pinger->next) {
        if (pinger->id == id && pinger->token == token) {
            pinger->is_answered = true;
            pthread_cond_broadcast(&group->progress);
        }
    }
}

struct swim_hooks loop_hooks(struct resil_group *group) {
    return (struct swim_hooks){send_datagram, queue_event, release_pinger, group};
}

static void receive_datagrams(struct resil_group *group, double now) {
    unsigned char datagram[WIRE_LIMIT + SEAL_SIZE];
    for (int turn = 0; turn < DATAGRAMS_PER_TURN && !group->is_closing; turn++) {
        ssize_t size = recv(group->udp, datagram, sizeof datagram, MSG_TRUNC);
        if (size < 0)
            return;
        size -= SEAL_SIZE;
        bool is_authentic =
            size >= 0 && size <= WIRE_LIMIT &&
            seal_is_good(&group->keys, PURPOSE_DATAGRAM, datagram, size, datagram + size);
        pthread_mutex_lock(&group->lock);
        bool was_joining = swim_is_joining(group->swim);
        if (is_authentic)
            swim_receive(group->swim, datagram, size, now);
        else
            group->unauthenticated++;
        if (was_joining && !swim_is_joining(group->swim))
            pthread_cond_broadcast(&group->progress);
        pthread_mutex_unlock(&group->lock);
    }
}

// Gives up the lock while callbacks run.
static void deliver_events(struct resil_group *group) {
    while (group->event_count > 0) {
        struct event *events = group->events;
        size_t count = group->event_count;
        group->events = NULL;
        group->event_count = group->event_capacity = 0;
        pthread_mutex_unlock(&group->lock);
        for (size_t i = 0; i < count && !group->is_closing; i++)
            group->options.callback(group, events[i].change, &events[i].member,
                                    group->options.argument);
        free(events);
        pthread_mutex_lock(&group->lock);
    }
}

// Returns when the next turn is due.
static double take_turn(struct resil_group *group, double due) {
    struct pollfd watched[WATCH_DOOR + DOOR_WATCH_LIMIT] = {
        [WATCH_UDP] = {group->udp, POLLIN, 0}, [WATCH_WAKE] = {group->wake, POLLIN, 0}};
    double now = clock_now(), wait = due > now ? due - now : 0;
    int count = WATCH_DOOR + door_watch(&group->door, watched + WATCH_DOOR, now);
    struct timespec limit =
        as_timespec(wait < group->options.period ? wait : group->options.period);
    ppoll(watched, count, &limit, NULL);

    // The clock is read first, so that no time-out passes over an answer that came before it.
    now = clock_now();
    if (watched[WATCH_UDP].revents || now >= due)
        receive_datagrams(group, now);
    if (watched[WATCH_WAKE].revents)
        eventfd_read(group->wake, &(eventfd_t){0});
    int refused = door_serve(&group->door, watched + WATCH_DOOR, now);

    pthread_mutex_lock(&group->lock);
    group->unauthenticated += refused;
    if (now >= swim_due(group->swim))
        swim_tick(group->swim, now);
    deliver_events(group);
    due = swim_due(group->swim);
    pthread_mutex_unlock(&group->lock);
    return due;
}

static void *serve(void *argument) {
    struct resil_group *group = argument;
    if (group->options.on_thread_start)
        group->options.on_thread_start(group->options.argument);
    served_group = group;
    pthread_setname_np(pthread_self(), "resil-group");
    for (double due = 0; !group->is_closing;)
        due = take_turn(group, due);
    if (group->was_closed_by_callback) {
        pthread_detach(pthread_self());
        group_free(group);
    }
    return NULL;
}

int loop_start(struct resil_group *group) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = pthread_create(&group->thread, NULL, serve, group);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    group->has_thread = cause == 0;
    return cause;
}
