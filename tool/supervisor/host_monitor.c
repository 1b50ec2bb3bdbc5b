#include "supervisor/host_monitor.h"

#include "base/clock.h"
#include "common/fail.h"
#include "common/network.h"
#include "common/process.h"
#include "common/text.h"
#include "supervisor/events.h"
#include "supervisor/heartbeat.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SPARE_DESCRIPTORS = 64 };

struct peer {
    int connection; // negative once there is nothing more to hear
    struct heartbeat_greeting greeting;
    size_t greeting_size;
    char address[INET6_ADDRSTRLEN];
    double silence;
};

struct host_monitor {
    struct allocation *allocation;
    double silence_limit;
    double last_poll;
    char token[HEARTBEAT_TOKEN_SIZE + 1];
    int listener;
    bool is_clearing;
    bool has_lost_host;
    struct peer *peers;
    size_t peer_count;
};

static void publish(const struct host_monitor *monitor) {
    double milliseconds = monitor->silence_limit * 1000;
    char *addresses = network_own_addresses();
    char *value = text_format("%s %d %d%s", monitor->token, network_port(monitor->listener),
                              milliseconds < INT_MAX ? (int)milliseconds : INT_MAX, addresses);
    setenv(HEARTBEAT_VARIABLE, value, 1);
    free(value);
    free(addresses);
}

struct host_monitor *host_monitor_create(struct allocation *allocation, double silence_limit) {
    int listener = network_listen();
    if (listener < 0) {
        say("cannot listen for the hosts: %s; one that goes down will not be noticed",
            strerror(errno));
        return NULL;
    }
    process_allow_descriptors(allocation->count + SPARE_DESCRIPTORS);
    struct host_monitor *monitor = allocated(malloc(sizeof *monitor));
    *monitor = (struct host_monitor){.allocation = allocation,
                                     .silence_limit = silence_limit,
                                     .last_poll = clock_now(),
                                     .listener = listener};
    text_make_token(monitor->token, HEARTBEAT_TOKEN_SIZE);
    publish(monitor);
    return monitor;
}

static void accept_peers(struct host_monitor *monitor) {
    for (;;) {
        struct peer peer = {0};
        peer.connection = network_accept(monitor->listener, peer.address);
        if (peer.connection < 0)
            return;
        monitor->peers =
            allocated(realloc(monitor->peers, (monitor->peer_count + 1) * sizeof peer));
        monitor->peers[monitor->peer_count++] = peer;
    }
}

static bool has_greeted(const struct peer *peer) {
    return peer->greeting_size == sizeof peer->greeting;
}

static void tell(const struct peer *peer, enum heartbeat_message message) {
    if (peer->connection >= 0 && has_greeted(peer))
        send(peer->connection, &(char){(char)message}, 1, MSG_NOSIGNAL);
}

static void hang_up(struct peer *peer) {
    if (peer->connection >= 0)
        close(peer->connection);
    peer->connection = -1;
}

static void lose(struct host_monitor *monitor, struct peer *peer, const char *sign) {
    hang_up(peer);
    char own_name[HEARTBEAT_NAME_SIZE] = "";
    gethostname(own_name, sizeof own_name - 1);
    const char *name = peer->greeting.host;
    if (!has_greeted(peer) || text_equal(name, own_name))
        return;
    struct host *host = allocation_find(monitor->allocation, name, peer->address);
    if (host)
        host->is_lost = true;
    monitor->has_lost_host = true;
    events_report_lost_host(name, sign);
    if (!host)
        say("%s cannot be left out; list the hosts by the names that `hostname` gives", name);
}

static ssize_t hear_greeting(const struct host_monitor *monitor, struct peer *peer) {
    ssize_t size = read(peer->connection, (char *)&peer->greeting + peer->greeting_size,
                        sizeof peer->greeting - peer->greeting_size);
    peer->greeting_size += size > 0 ? (size_t)size : 0;
    if (!has_greeted(peer))
        return size;
    peer->greeting.host[HEARTBEAT_NAME_SIZE - 1] = '\0';
    if (memcmp(peer->greeting.token, monitor->token, HEARTBEAT_TOKEN_SIZE) != 0)
        hang_up(peer);
    tell(peer, HEARTBEAT_WELCOME);
    if (monitor->is_clearing)
        tell(peer, HEARTBEAT_CLEAR);
    return size;
}

static ssize_t hear_messages(struct peer *peer) {
    char messages[4096];
    ssize_t size = read(peer->connection, messages, sizeof messages);
    if (size > 0 && memchr(messages, HEARTBEAT_CLEARED, (size_t)size))
        hang_up(peer);
    return size;
}

static void hear(struct host_monitor *monitor, struct peer *peer, double elapsed) {
    ssize_t size = has_greeted(peer) ? hear_messages(peer) : hear_greeting(monitor, peer);
    bool has_closed = size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
    peer->silence = size > 0 ? 0 : peer->silence + elapsed;
    // Slurm kills the sentinels of healthy hosts too, whenever a step ends.
    if (has_closed && text_from_environment("SLURM_JOB_ID"))
        hang_up(peer);
    else if (has_closed)
        lose(monitor, peer, "its processes are gone");
    else if (peer->silence > monitor->silence_limit)
        lose(monitor, peer, "it has been silent for longer than --silence-limit");
}

bool host_monitor_poll(struct host_monitor *monitor) {
    // A long pause of this process, as when the whole job is suspended, is no silence of theirs.
    double now = clock_now(), elapsed = now - monitor->last_poll, most = monitor->silence_limit / 4;
    monitor->last_poll = now;
    accept_peers(monitor);
    for (size_t i = 0; i < monitor->peer_count; i++)
        if (monitor->peers[i].connection >= 0)
            hear(monitor, &monitor->peers[i], elapsed < most ? elapsed : most);
    return monitor->has_lost_host;
}

void host_monitor_clear_hosts(struct host_monitor *monitor) {
    for (size_t i = 0; !monitor->is_clearing && i < monitor->peer_count; i++)
        tell(&monitor->peers[i], HEARTBEAT_CLEAR);
    monitor->is_clearing = true;
}

bool host_monitor_is_clear(const struct host_monitor *monitor) {
    for (size_t i = 0; i < monitor->peer_count; i++)
        if (monitor->peers[i].connection >= 0)
            return false;
    return true;
}

void host_monitor_free(struct host_monitor *monitor, bool has_finished) {
    for (size_t i = 0; i < monitor->peer_count; i++) {
        if (has_finished)
            tell(&monitor->peers[i], HEARTBEAT_LEAVE);
        hang_up(&monitor->peers[i]);
    }
    close(monitor->listener);
    unsetenv(HEARTBEAT_VARIABLE);
    free(monitor->peers);
    free(monitor);
}
