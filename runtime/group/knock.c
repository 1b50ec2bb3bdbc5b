#include "knock.h"

#include "address.h"
#include "patience.h"

#include <endian.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

enum { VISIT_SECONDS = 5, ACCEPTS_PER_TURN = 64 };

static const double SHUT_SECONDS = 0.05;

static bool would_block(void) {
    return errno == EAGAIN || errno == EINTR;
}

void door_open(struct door *door, int listener, uint64_t id, const struct keys *keys) {
    *door = (struct door){.listener = listener, .id = id, .keys = keys};
    // The kernel holds a connection until it has data, so silent ones crowd nobody out.
    setsockopt(listener, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){VISIT_SECONDS}, sizeof(int));
}

int door_watch(const struct door *door, struct pollfd *watched, double now) {
    watched[0] = (struct pollfd){now < door->shut_until ? -1 : door->listener, POLLIN, 0};
    for (int i = 0; i < door->visitor_count; i++)
        watched[1 + i] = (struct pollfd){door->visitors[i].fd, POLLIN, 0};
    return 1 + door->visitor_count;
}

static bool answer(const struct door *door, const struct visitor *visitor) {
    uint64_t id = htole64(door->id);
    if (!seal_is_good(door->keys, PURPOSE_KNOCK, visitor->knock, CHALLENGE_SIZE,
                      visitor->knock + CHALLENGE_SIZE) ||
        memcmp(visitor->knock, &id, sizeof id) != 0)
        return false;
    unsigned char seal[SEAL_SIZE];
    seal_make(door->keys, PURPOSE_ANSWER, visitor->knock, CHALLENGE_SIZE, seal);
    send(visitor->fd, seal, sizeof seal, MSG_NOSIGNAL);
    return true;
}

// Returns whether the visit is over.
static bool hear(const struct door *door, struct visitor *visitor, int *refused) {
    ssize_t size = recv(visitor->fd, visitor->knock + visitor->size, KNOCK_SIZE - visitor->size, 0);
    if (size <= 0)
        return size == 0 || !would_block();
    if ((visitor->size += size) < KNOCK_SIZE)
        return false;
    *refused += !answer(door, visitor);
    return true;
}

static void dismiss(struct door *door, int index) {
    struct visitor *visitor = &door->visitors[index];
    close(visitor->fd);
    memmove(visitor, visitor + 1, (--door->visitor_count - index) * sizeof *visitor);
}

int door_serve(struct door *door, const struct pollfd *watched, double now) {
    int refused = 0;
    for (int i = door->visitor_count; i-- > 0;)
        if ((watched[1 + i].revents && hear(door, &door->visitors[i], &refused)) ||
            now - door->visitors[i].since > VISIT_SECONDS)
            dismiss(door, i);
    for (int turn = 0; watched[0].revents && turn < ACCEPTS_PER_TURN; turn++) {
        struct visitor visitor = {
            .fd = accept4(door->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC), .since = now};
        if (visitor.fd < 0) {
            // Out of descriptors, the listener stays readable, and the thread would spin.
            if (!would_block() && errno != ECONNABORTED)
                door->shut_until = now + SHUT_SECONDS;
            break;
        }
        if (hear(door, &visitor, &refused)) {
            close(visitor.fd);
            continue;
        }
        if (door->visitor_count == VISITOR_LIMIT)
            dismiss(door, 0);
        door->visitors[door->visitor_count++] = visitor;
    }
    return refused;
}

void door_close(struct door *door) {
    while (door->visitor_count > 0)
        dismiss(door, 0);
    if (door->listener >= 0)
        close(door->listener);
}

static int transfer(int fd, short direction, unsigned char *bytes, size_t size,
                    struct patience *patience) {
    for (size_t done = 0; done < size;) {
        ssize_t moved = direction == POLLOUT ? send(fd, bytes + done, size - done, MSG_NOSIGNAL)
                                             : recv(fd, bytes + done, size - done, 0);
        if (moved > 0) {
            done += moved;
            continue;
        }
        if (moved == 0)
            return EBADMSG;
        if (!would_block())
            return errno;
        if (!patience_lasts(patience))
            return ETIMEDOUT;
        struct timespec slice = as_timespec(patience->slice);
        ppoll(&(struct pollfd){fd, direction, 0}, 1, &slice, NULL);
    }
    return 0;
}

static int converse(int fd, uint64_t id, const struct keys *keys, double seconds) {
    unsigned char knock[KNOCK_SIZE], seal[SEAL_SIZE];
    id = htole64(id);
    memcpy(knock, &id, sizeof id);
    seal_random(knock + sizeof id, CHALLENGE_SIZE - sizeof id);
    seal_make(keys, PURPOSE_KNOCK, knock, CHALLENGE_SIZE, knock + CHALLENGE_SIZE);
    struct patience patience = {.left = seconds};
    int cause = transfer(fd, POLLOUT, knock, sizeof knock, &patience);
    if (cause || (cause = transfer(fd, POLLIN, seal, sizeof seal, &patience)))
        return cause;
    return seal_is_good(keys, PURPOSE_ANSWER, knock, CHALLENGE_SIZE, seal) ? 0 : EBADMSG;
}

int knock_at(const struct resil_group_card *card, const struct keys *keys, double seconds) {
    struct endpoint to = address_endpoint(card->address, card->tcp_port);
    int fd = socket(to.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return errno;
    bool is_under_way = connect(fd, &to.any, to.size) == 0 || errno == EINPROGRESS;
    int cause = is_under_way ? converse(fd, card->id, keys, seconds) : errno;
    close(fd);
    return cause;
}
