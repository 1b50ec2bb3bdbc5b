#include "supervisor/heartbeat.h"

#include "common/network.h"
#include "common/process.h"
#include "common/text.h"
#include "supervisor/node_memory.h"
#include "supervisor/reaper.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/un.h>
#include <unistd.h>

// Marks the processes of one job on one host, and all that they start.
#define MARK_VARIABLE "RESIL_WATCHED"

enum { FIELD_TOKEN, FIELD_PORT, FIELD_MILLISECONDS, FIELD_ADDRESSES };
enum { CLEAR_POLL_MILLISECONDS = 10 };

struct sentinel {
    struct words fields; // of HEARTBEAT_VARIABLE
    struct heartbeat_greeting greeting;
    char *mark;
    int claim; // negative if the host has another sentinel
};

static bool send_bytes(int connection, const void *bytes, size_t size) {
    return send(connection, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static int connect_to(const char *address, const char *port,
                      const struct heartbeat_greeting *greeting) {
    int connection = network_connect(address, port);
    bool is_made = connection >= 0 && send_bytes(connection, greeting, sizeof *greeting);
    // With no time limit: to hang up on a monitor that is only busy would cost this host its place.
    char answer = 0;
    if (is_made && recv(connection, &answer, 1, 0) == 1 && answer == HEARTBEAT_WELCOME)
        return connection;
    if (connection >= 0)
        close(connection);
    return -1;
}

static void beat(int connection) {
    send_bytes(connection, &(char){HEARTBEAT_BEAT}, 1);
}

static void clear_host(const char *mark) {
    while (reaper_signal_marked(mark, SIGKILL))
        poll(NULL, 0, CLEAR_POLL_MILLISECONDS);
}

// Slurm follows its SIGTERM with a SIGKILL, after which nothing could free the memory. Returns a
// descriptor that the first makes readable, or a negative one outside Slurm.
static int watch_for_warning(void) {
    sigset_t warning;
    sigemptyset(&warning);
    sigaddset(&warning, SIGTERM);
    return getenv("SLURM_STEP_ID") ? signalfd(-1, &warning, SFD_NONBLOCK) : -1;
}

// Returns 0 if the connection is lost.
static char await_order(int connection, int warnings, int period_milliseconds) {
    struct pollfd sources[] = {{connection, POLLIN, 0}, {warnings, POLLIN, 0}};
    while (poll(sources, 2, period_milliseconds) <= 0 || !sources[0].revents) {
        struct signalfd_siginfo warning;
        if (sources[1].revents && read(warnings, &warning, sizeof warning) > 0)
            node_memory_empty();
        beat(connection);
    }
    char order = 0;
    return recv(connection, &order, 1, 0) == 1 ? order : 0;
}

// A host that is cut off ends its processes before the monitor gives it up, so that they never
// write beside their replacements. The kernel measures that, so a monitor that is merely suspended
// ends none.
static void follow_orders(int connection, int limit_milliseconds, const char *mark) {
    int cut_off = limit_milliseconds / 4 * 3;
    setsockopt(connection, IPPROTO_TCP, TCP_USER_TIMEOUT, &cut_off, sizeof cut_off);
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    int period = 1 + (limit_milliseconds / HEARTBEAT_BEATS_IN_LIMIT);
    int warnings = watch_for_warning();
    for (char order; (order = await_order(connection, warnings, period)) != HEARTBEAT_LEAVE;) {
        clear_host(mark);
        if (order != HEARTBEAT_CLEAR)
            return;
        send_bytes(connection, &(char){HEARTBEAT_CLEARED}, 1);
    }
}

static void serve(const struct sentinel *sentinel) {
    // Neither the reaper nor `resil run` is to kill it before it has freed the memory.
    prctl(PR_SET_NAME, HEARTBEAT_PROCESS_NAME);
    reaper_exempt_self();
    node_memory_hold();
    const struct words *fields = &sentinel->fields;
    int connection = -1;
    for (size_t i = FIELD_ADDRESSES; connection < 0 && i < fields->count; i++)
        connection = connect_to(fields->items[i], fields->items[FIELD_PORT], &sentinel->greeting);
    if (connection >= 0)
        follow_orders(connection, (int)strtol(fields->items[FIELD_MILLISECONDS], NULL, 10),
                      sentinel->mark);
    // With no word from `resil run`, the memory lasts as long as the processes, which may have yet
    // to start.
    for (bool is_used = connection < 0 && getenv(NODE_MEMORY_VARIABLE); is_used;
         is_used = reaper_signal_marked(sentinel->mark, 0))
        sleep(1);
    node_memory_remove();
}

// Only one process on a host can bind the name, and it leaves no file. Anyone can read such names,
// so this one has half of the token.
static int claim_host(const struct heartbeat_greeting *greeting) {
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "resil-%.*s-%.64s",
             HEARTBEAT_TOKEN_SIZE / 2, greeting->token, greeting->host);
    int claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (claim < 0 || bind(claim, (const struct sockaddr *)&name, sizeof name) == 0)
        return claim;
    close(claim);
    return -1;
}

// Returns false if nothing watches this job.
static bool prepare(struct sentinel *sentinel) {
    const char *given = text_from_environment(HEARTBEAT_VARIABLE);
    struct words *fields = &sentinel->fields;
    words_split(fields, given ? given : "");
    if (fields->count <= FIELD_ADDRESSES ||
        strlen(fields->items[FIELD_TOKEN]) != HEARTBEAT_TOKEN_SIZE)
        return false;
    struct heartbeat_greeting *greeting = &sentinel->greeting;
    memcpy(greeting->token, fields->items[FIELD_TOKEN], HEARTBEAT_TOKEN_SIZE);
    snprintf(greeting->host, sizeof greeting->host, "%s", network_own_name());
    sentinel->mark =
        text_format(MARK_VARIABLE "=%s@%s", fields->items[FIELD_TOKEN], greeting->host);
    sentinel->claim = claim_host(greeting);
    node_memory_make();
    return true;
}

void heartbeat_start(void) {
    static struct sentinel sentinel;
    if (!prepare(&sentinel))
        return;
    if (sentinel.claim >= 0 && process_fork_daemon(sentinel.claim)) {
        serve(&sentinel);
        _exit(EXIT_SUCCESS);
    }
    putenv(sentinel.mark);
}

void heartbeat_run(void) {
    static struct sentinel sentinel;
    // Slurm sends the signals that are meant for the ranks to every step.
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    if (prepare(&sentinel) && sentinel.claim >= 0)
        serve(&sentinel);
}
