// The server of any host but the launcher's.
#include "common/process.h"
#include "stager/cache.h"
#include "stager/cache_cleaner.h"
#include "stager/local.h"
#include "stager/ticket.h"
#include "stager/tree.h"

#include <string.h>
#include <unistd.h>

static struct link *coordinator, *parent;
static struct welcome welcome;
static bool is_welcomed, has_state;
static const char *obstacle; // to having a cache
static uint32_t acknowledged;

// The copy that is coming from the parent.
static struct {
    struct draft draft;
    struct content content;
    char path[STAGE_PATH_SIZE];
    size_t left;
} arrival;

static void fetch(enum subject subject, const char *path) {
    if (parent)
        tree_send_request(parent, MESSAGE_WANT, subject, path);
}

static void announce_write(const char *path) {
    link_send(coordinator, MESSAGE_WRITE, path, strlen(path));
}

static void renew_lease(void) {
    link_send(coordinator, MESSAGE_LEASE, "", 0);
}

static void warn(const char *text) {
    link_send(coordinator, MESSAGE_WARNING, text, strlen(text));
}

static void take_piece(const char *bytes, size_t size) {
    cache_extend_copy(&arrival.draft, bytes, size);
    arrival.left -= size;
    if (arrival.left)
        return;
    cache_finish_copy(&arrival.draft, arrival.path, &arrival.content, false);
    tree_spread(SUBJECT_CONTENT, arrival.path);
}

static void take_entry(struct message message) {
    const struct entry *entry = (const struct entry *)message.data;
    if (entry->subject != SUBJECT_CONTENT || entry->finding != FOUND) {
        cache_add(entry, entry->key, entry_value(entry));
        tree_spread(entry->subject, entry->key);
        return;
    }
    arrival.content = *(const struct content *)entry_value(entry);
    arrival.left = (size_t)arrival.content.status.st_size;
    stpcpy(arrival.path, entry->key);
    cache_begin_copy(&arrival.draft, arrival.left);
    if (!arrival.left)
        take_piece("", 0);
}

static void on_parent_message(struct link *link, struct message message) {
    const struct request *request = (const struct request *)message.data;
    if (message.kind == MESSAGE_ENTRY && !arrival.left &&
        cache_is_entry(message.data, message.size))
        take_entry(message);
    else if (message.kind == MESSAGE_PIECE && message.size && message.size <= arrival.left)
        take_piece(message.data, message.size);
    else if (message.kind == MESSAGE_REFUSAL && local_is_valid(request, message.size))
        tree_spread(request->kind, request->path);
    else
        link_break(link);
}

static void on_parent_closed(struct link *link) {
    (void)link;
    parent = NULL;
    if (arrival.left)
        cache_drop_copy(&arrival.draft);
    arrival.left = 0;
}

// An orphan turns to the coordinator.
static void find_parent(void) {
    static const struct link_handlers handlers = {on_parent_message, NULL, on_parent_closed};
    parent = *welcome.parent ? link_call(welcome.parent, welcome.parent_port, &handlers) : NULL;
    *welcome.parent = '\0';
    if (!parent)
        parent = link_call(coordinator->address, ticket.items[TICKET_PORT], &handlers);
    if (!parent)
        exit(EXIT_FAILURE);
    link_watch(parent);
    link_send(parent, MESSAGE_ADOPT, "", 0);
    tree_want_again();
}

static void take_welcome(const char *data) {
    memcpy(&welcome, data, sizeof welcome);
    is_welcomed = true;
    role = (struct role){fetch, announce_write, renew_lease, warn, .pushes = welcome.pushes};
    obstacle = cache_create(welcome.cache, welcome.limit);
    if (!obstacle) {
        cache_cleaner_fork();
        return;
    }
    warn(obstacle);
    link_break(coordinator);
}

static void take_state(const struct state *state) {
    has_state = true;
    local_take_state(state);
    if (acknowledged != state->round)
        link_send(coordinator, MESSAGE_ACKNOWLEDGE, &state->round, sizeof state->round);
    acknowledged = state->round;
}

static void on_order(struct link *link, struct message message) {
    if (!is_welcomed && message.kind == MESSAGE_WELCOME && message.size == sizeof welcome) {
        take_welcome(message.data);
    } else if (is_welcomed && message.kind == MESSAGE_STATE &&
               message.size == sizeof(struct state)) {
        take_state((const struct state *)message.data);
    } else if (is_welcomed && message.kind == MESSAGE_ENTRY &&
               cache_is_entry(message.data, message.size)) {
        take_entry(message);
    } else if (is_welcomed && message.kind == MESSAGE_END) {
        cache_cleaner_remove();
        exit(EXIT_SUCCESS);
    } else {
        link_break(link);
    }
}

static void on_coordinator_closed(struct link *link) {
    (void)link;
    if (is_welcomed && !obstacle)
        exit(EXIT_FAILURE);
}

static void on_first_message(struct link *link, struct message message) {
    (message.kind == MESSAGE_ADOPT ? tree_adopt : link_break)(link);
}

static bool join(int listener) {
    static const struct link_handlers handlers = {on_order, NULL, on_coordinator_closed};
    for (size_t i = TICKET_ADDRESSES; !coordinator && i < ticket.count; i++)
        coordinator = link_call(ticket.items[i], ticket.items[TICKET_PORT], &handlers);
    if (!coordinator)
        return false;
    char port[8];
    link_send(coordinator, MESSAGE_JOIN, port,
              (size_t)snprintf(port, sizeof port, "%d", network_port(listener)));
    return link_serve_until(coordinator, &has_state);
}

void member_run(int local_listener) {
    static const struct link_handlers handlers = {on_first_message, NULL, NULL};
    process_allow_descriptors(SIZE_MAX);
    int listener = network_listen();
    if (listener < 0 || !join(listener)) {
        local_refuse(local_listener,
                     obstacle ? NULL : "a host cannot reach the server on the launcher's");
        exit(EXIT_FAILURE);
    }
    link_watch(coordinator);
    link_listen(listener, &handlers);
    local_serve(local_listener);
    for (;;) {
        // At the end of the job, the order to end is waiting when the parent goes.
        if (!parent && !loop_turn(0))
            find_parent();
        else if (parent)
            loop_turn(60);
    }
}
