#include "supervisor/heartbeat.h"

#include "common/network.h"
#include "common/process.h"
#include "common/text.h"
#include "supervisor/reaper.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

// Marks the processes of one launch on one host, and all that they start.
#define MARK_VARIABLE "RESIL_WATCHED"

enum { FIELD_TOKEN, FIELD_PORT, FIELD_MILLISECONDS, FIELD_ADDRESSES };
enum { CLEAR_POLL_MILLISECONDS = 10 };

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

// A host that is cut off ends its processes before the monitor gives it up, so that they never
// write beside the next launch. The kernel measures that, so a monitor that is merely suspended
// ends none.
static void beat_until_ordered(int connection, int limit_milliseconds, const char *mark) {
    int cut_off = limit_milliseconds / 4 * 3;
    setsockopt(connection, IPPROTO_TCP, TCP_USER_TIMEOUT, &cut_off, sizeof cut_off);
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    struct pollfd monitor = {.fd = connection, .events = POLLIN};
    while (poll(&monitor, 1, 1 + (limit_milliseconds / HEARTBEAT_BEATS_IN_LIMIT)) <= 0)
        beat(connection);
    char order = 0;
    if (recv(connection, &order, 1, 0) == 1 && order == HEARTBEAT_LEAVE)
        return;
    while (reaper_signal_marked(mark, SIGKILL))
        poll(NULL, 0, CLEAR_POLL_MILLISECONDS);
    send_bytes(connection, &(char){HEARTBEAT_CLEARED}, 1);
}

static void serve(const struct words *fields, const struct heartbeat_greeting *greeting,
                  const char *mark) {
    int connection = -1;
    for (size_t i = FIELD_ADDRESSES; connection < 0 && i < fields->count; i++)
        connection = connect_to(fields->items[i], fields->items[FIELD_PORT], greeting);
    if (connection >= 0)
        beat_until_ordered(connection, (int)strtol(fields->items[FIELD_MILLISECONDS], NULL, 10),
                           mark);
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

static void start_unless_running(const struct words *fields) {
    struct heartbeat_greeting greeting = {0};
    memcpy(greeting.token, fields->items[FIELD_TOKEN], HEARTBEAT_TOKEN_SIZE);
    gethostname(greeting.host, sizeof greeting.host - 1);
    char *mark = text_format(MARK_VARIABLE "=%s@%s", fields->items[FIELD_TOKEN], greeting.host);
    int claim = claim_host(&greeting);
    if (claim >= 0 && process_fork_daemon(claim)) {
        serve(fields, &greeting, mark);
        _exit(EXIT_SUCCESS);
    }
    putenv(mark);
}

void heartbeat_start(void) {
    const char *given = text_from_environment(HEARTBEAT_VARIABLE);
    struct words fields = {0};
    words_split(&fields, given ? given : "");
    if (fields.count > FIELD_ADDRESSES && strlen(fields.items[FIELD_TOKEN]) == HEARTBEAT_TOKEN_SIZE)
        start_unless_running(&fields);
}
