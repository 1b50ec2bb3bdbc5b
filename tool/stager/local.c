#include "stager/local.h"

#include "base/clock.h"
#include "common/fail.h"
#include "common/text.h"
#include "stager/cache.h"
#include "stager/ticket.h"
#include "stager/tree.h"

#include <poll.h>
#include <stddef.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

enum { REFUSAL_MILLISECONDS = 5000 };

struct caller {
    struct watched watched;
    LIST_ENTRY(caller) others;
    bool is_waiting;
    struct request request;
};

static LIST_HEAD(, caller) callers;

int local_claim_socket(void) {
    struct sockaddr_un name = ticket_server_name();
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || (bind(listener, (const struct sockaddr *)&name, sizeof name) == 0 &&
                         !listen(listener, SOMAXCONN)))
        return listener;
    close(listener);
    return -1;
}

static int accept_own(int listener) {
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    struct ucred peer;
    if (connection < 0 ||
        (!getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) &&
         peer.uid == geteuid()))
        return connection;
    close(connection);
    return -1;
}

void local_refuse(int listener, const char *reason) {
    while (poll(&(struct pollfd){listener, POLLIN, 0}, 1, REFUSAL_MILLISECONDS) > 0) {
        int connection = accept_own(listener);
        if (connection < 0)
            continue;
        if (reason && recv(connection, &(struct request){0}, sizeof(struct request), 0) > 0)
            send(connection, reason, strlen(reason) + 1, MSG_NOSIGNAL);
        reason = NULL;
        close(connection);
    }
}

bool local_is_valid(const struct request *request, size_t size) {
    size_t head = offsetof(struct request, path);
    return size > head && size <= sizeof *request && !request->path[size - head - 1] &&
           (*request->path == '/' || request->kind > ASK_TO_WRITE);
}

static void dismiss(struct caller *caller) {
    const char *answer = caller->request.kind == ASK_FOR_CACHE ? cache.directory : "";
    send(caller->watched.descriptor, answer, strlen(answer) + 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    loop_remove(&caller->watched);
    LIST_REMOVE(caller, others);
    free(caller);
}

static bool is_answered(const struct request *request) {
    if (!cache.index->is_on || request->kind >= ASK_FOR_CACHE)
        return true;
    if (request->kind == ASK_FOR_LEASE)
        return clock_now() < cache.index->lease_end;
    if (request->kind == ASK_TO_WRITE)
        return index_allows_write(cache.index, request->path);
    return request->kind > SUBJECT_CONTENT || index_find(cache.index, request->kind, request->path);
}

static void on_request(struct watched *watched) {
    struct caller *caller = (struct caller *)watched;
    struct request request = {0};
    ssize_t size = recv(watched->descriptor, &request, sizeof request, MSG_DONTWAIT);
    caller->request = request;
    caller->is_waiting =
        size > 0 && local_is_valid(&request, (size_t)size) && !is_answered(&request);
    if (!caller->is_waiting)
        dismiss(caller);
    else if (request.kind == ASK_FOR_LEASE)
        role.renew_lease();
    else if (request.kind == ASK_TO_WRITE)
        role.announce_write(request.path);
    else
        tree_want(NULL, request.kind, request.path);
}

static void on_call(struct watched *listener) {
    int connection = accept_own(listener->descriptor);
    if (connection < 0)
        return;
    struct caller *caller = allocated(malloc(sizeof *caller));
    *caller = (struct caller){.watched = {connection, on_request}};
    LIST_INSERT_HEAD(&callers, caller, others);
    loop_add(&caller->watched);
}

void local_serve(int listener) {
    static struct watched watched;
    watched = (struct watched){listener, on_call};
    loop_add(&watched);
}

void local_wake(enum subject subject, const char *path) {
    for (struct caller *caller = LIST_FIRST(&callers), *next; caller; caller = next) {
        next = LIST_NEXT(caller, others);
        const struct request *request = &caller->request;
        if (caller->is_waiting && request->kind == subject && text_equal(request->path, path))
            dismiss(caller);
    }
}

void local_take_state(const struct state *state) {
    double lease_end = clock_now() + state->lease_left;
    bool is_renewed = state->lease_left > 0;
    cache.index->settled_round = state->settled_round;
    cache.index->lease_end = lease_end;
    cache_turn(state->is_on);
    for (struct caller *caller = LIST_FIRST(&callers), *next; caller; caller = next) {
        next = LIST_NEXT(caller, others);
        if (caller->is_waiting && ((is_renewed && caller->request.kind == ASK_FOR_LEASE) ||
                                   is_answered(&caller->request)))
            dismiss(caller);
    }
}
