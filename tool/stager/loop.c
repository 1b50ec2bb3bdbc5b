#include "stager/loop.h"

#include "common/fail.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

static int poller = -1;

static void control(int action, struct watched *watched, unsigned events) {
    if (poller < 0)
        poller = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event = {.events = events, .data.ptr = watched};
    if (epoll_ctl(poller, action, watched->descriptor, &event) != 0)
        fail("a staging server cannot wait for its sockets: %s", strerror(errno));
}

void loop_add(struct watched *watched) {
    control(EPOLL_CTL_ADD, watched, EPOLLIN);
}

void loop_await_room(struct watched *watched, bool awaits) {
    control(EPOLL_CTL_MOD, watched, EPOLLIN | (awaits ? EPOLLOUT : 0));
}

void loop_remove(struct watched *watched) {
    control(EPOLL_CTL_DEL, watched, 0);
    close(watched->descriptor);
}

bool loop_turn(double seconds) {
    struct epoll_event event;
    if (epoll_wait(poller, &event, 1, (int)(seconds * 1000)) != 1)
        return false;
    struct watched *watched = event.data.ptr;
    watched->on_ready(watched);
    return true;
}
