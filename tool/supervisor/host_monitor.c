#include "supervisor/host_monitor.h"

#include "base/clock.h"
#include "common/cleanup.h"
#include "common/fail.h"
#include "common/network.h"
#include "common/process.h"
#include "common/text.h"
#include "supervisor/events.h"
#include "supervisor/heartbeat.h"
#include "supervisor/sentinel_step.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SPARE_DESCRIPTORS = 64, NAP_MILLISECONDS = 10 };

// For the sentinels to free the node memory.
static const double leave_seconds = 2;
// Within this time, the end of their step has closed the connections of all sentinels.
static const double step_end_seconds = 0.1;

struct peer {
    int connection; // negative once there is nothing more to hear
    struct heartbeat_greeting greeting;
    size_t greeting_size;
    char address[INET6_ADDRSTRLEN];
    double silence;
    bool has_closed;
    bool is_lost;
    bool is_clearing;
    bool has_emptied; // and that is yet to be passed on
};

struct host_monitor {
    struct allocation *allocation;
    double silence_limit;
    double last_poll;
    char token[HEARTBEAT_TOKEN_SIZE + 1];
    int listener;
    bool is_clearing;
    bool is_under_scheduler;
    pid_t step; // of the sentinels, or 0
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
    cleanup_spare_named(HEARTBEAT_PROCESS_NAME);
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

static void order_to_clear(struct peer *peer) {
    if (peer->connection < 0 || !has_greeted(peer) || peer->is_clearing)
        return;
    tell(peer, HEARTBEAT_CLEAR);
    peer->is_clearing = true;
}

static void hang_up(struct peer *peer) {
    if (peer->connection >= 0)
        close(peer->connection);
    peer->connection = -1;
    peer->is_clearing = false;
}

static size_t count_heard(const struct host_monitor *monitor) {
    size_t count = 0;
    for (const struct peer *at = monitor->peers; at < monitor->peers + monitor->peer_count; at++)
        count += at->connection >= 0 && has_greeted(at) && !at->has_closed;
    return count;
}

static void lose(struct host_monitor *monitor, struct peer *peer, const char *sign) {
    hang_up(peer);
    const char *name = peer->greeting.host;
    if (!has_greeted(peer) || text_equal(name, network_own_name()))
        return;
    struct host *host = allocation_find(monitor->allocation, name, peer->address);
    if (host)
        host->is_lost = true;
    peer->is_lost = peer->has_emptied = true;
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
        order_to_clear(peer);
    return size;
}

static ssize_t hear_messages(struct peer *peer) {
    char messages[4096];
    ssize_t size = read(peer->connection, messages, sizeof messages);
    if (size > 0 && memchr(messages, HEARTBEAT_CLEARED, (size_t)size)) {
        peer->is_clearing = false;
        peer->has_emptied = true;
    }
    return size;
}

// A scheduler kills the sentinels of healthy hosts too, whenever their step ends.
static void judge_closing(struct host_monitor *monitor, struct peer *peer) {
    if (monitor->is_under_scheduler && (!monitor->step || count_heard(monitor) == 0))
        hang_up(peer);
    else if (!monitor->is_under_scheduler || peer->silence > step_end_seconds)
        lose(monitor, peer, "its processes are gone");
}

static void hear(struct host_monitor *monitor, struct peer *peer, double elapsed) {
    ssize_t size = has_greeted(peer) ? hear_messages(peer) : hear_greeting(monitor, peer);
    bool has_closed = size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
    bool has_news = size > 0 || (has_closed && !peer->has_closed);
    peer->silence = has_news ? 0 : peer->silence + elapsed;
    peer->has_closed |= has_closed;
    if (peer->has_closed)
        judge_closing(monitor, peer);
    else if (peer->silence > monitor->silence_limit)
        lose(monitor, peer, "it has been silent for longer than --silence-limit");
}

void host_monitor_poll(struct host_monitor *monitor) {
    // A long pause of this process, as when the whole job is suspended, is no silence of theirs.
    double now = clock_now(), elapsed = now - monitor->last_poll, most = monitor->silence_limit / 4;
    monitor->last_poll = now;
    accept_peers(monitor);
    for (size_t i = 0; i < monitor->peer_count; i++)
        if (monitor->peers[i].connection >= 0)
            hear(monitor, &monitor->peers[i], elapsed < most ? elapsed : most);
}

bool host_monitor_start_sentinels(struct host_monitor *monitor, enum launcher_kind launcher) {
    monitor->is_under_scheduler = launcher == LAUNCHER_FLUX || launcher == LAUNCHER_PALS ||
                                  getenv("SLURM_JOB_ID") || getenv("PBS_JOBID") ||
                                  getenv("LSB_JOBID");
    if (!monitor->is_under_scheduler)
        return true;
    monitor->step = sentinel_step_start(launcher, monitor->allocation);
    double deadline = clock_now() + monitor->silence_limit;
    while (monitor->step && count_heard(monitor) < monitor->allocation->count &&
           clock_now() < deadline) {
        poll(NULL, 0, NAP_MILLISECONDS);
        host_monitor_poll(monitor);
        if (process_poll(monitor->step, &(int){0}))
            monitor->step = 0;
    }
    return count_heard(monitor) > 0;
}

const char *host_monitor_next_emptied(struct host_monitor *monitor) {
    for (struct peer *peer = monitor->peers; peer < monitor->peers + monitor->peer_count; peer++)
        if (peer->has_emptied) {
            peer->has_emptied = false;
            return peer->greeting.host;
        }
    return NULL;
}

bool host_monitor_clear_host(struct host_monitor *monitor, const char *name) {
    for (struct peer *peer = monitor->peers; peer < monitor->peers + monitor->peer_count; peer++)
        if (has_greeted(peer) && (peer->connection >= 0 || peer->is_lost) &&
            allocation_is_same_name(peer->greeting.host, name)) {
            peer->has_emptied |= peer->is_lost;
            order_to_clear(peer);
            return true;
        }
    return false;
}

void host_monitor_clear_hosts(struct host_monitor *monitor) {
    for (size_t i = 0; i < monitor->peer_count; i++)
        order_to_clear(&monitor->peers[i]);
    monitor->is_clearing = true;
}

bool host_monitor_is_clear(const struct host_monitor *monitor) {
    for (const struct peer *at = monitor->peers; at < monitor->peers + monitor->peer_count; at++)
        if (at->connection >= 0 && (at->is_clearing || !has_greeted(at)))
            return false;
    return true;
}

void host_monitor_begin_launch(struct host_monitor *monitor) {
    monitor->is_clearing = false;
    while (host_monitor_next_emptied(monitor))
        continue;
}

// A sentinel's connection closes as it exits.
static void await_leaving(const struct peer *peer, double deadline) {
    struct pollfd connection = {.fd = peer->connection, .events = POLLRDHUP};
    double left = deadline - clock_now();
    if (peer->connection >= 0 && has_greeted(peer) && left > 0)
        poll(&connection, 1, (int)(left * 1000));
}

void host_monitor_free(struct host_monitor *monitor) {
    close(monitor->listener);
    for (size_t i = 0; i < monitor->peer_count; i++)
        tell(&monitor->peers[i], HEARTBEAT_LEAVE);
    double deadline = clock_now() + leave_seconds;
    for (size_t i = 0; i < monitor->peer_count; i++) {
        await_leaving(&monitor->peers[i], deadline);
        hang_up(&monitor->peers[i]);
    }
    // srun would wait for a lost host until Slurm has noticed.
    if (monitor->step)
        kill(monitor->step, SIGTERM);
    free(monitor->peers);
    free(monitor);
}
