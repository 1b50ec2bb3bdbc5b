#include "stager/link.h"

#include "base/clock.h"
#include "common/fail.h"
#include "stager/ticket.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SENDING, RECEIVING };
enum { SEAL_SIZE = crypto_aead_chacha20poly1305_ietf_ABYTES };
enum { PATIENCE_SECONDS = 20, MOST_UNPROVEN = 4096 };

struct frame {
    uint32_t kind;
    uint32_t size;
};

// The callers that have yet to prove themselves. A new one puts an end to the oldest.
static struct link *unproven[MOST_UNPROVEN];

static void forget_stranger(const struct link *link) {
    for (int i = 0; i < MOST_UNPROVEN; i++)
        if (unproven[i] == link)
            unproven[i] = NULL;
}

static void drop_front(struct bytes *bytes, size_t size) {
    bytes->size -= size;
    if (bytes->size)
        memmove(bytes->data, bytes->data + size, bytes->size);
    else
        bytes_free(bytes);
}

void link_break(struct link *link) {
    link->is_broken = true;
    shutdown(link->watched.descriptor, SHUT_RDWR);
}

static void flush(struct link *link) {
    ssize_t sent = link->out.size ? send(link->watched.descriptor, link->out.data, link->out.size,
                                         MSG_NOSIGNAL | MSG_DONTWAIT)
                                  : 0;
    if (sent > 0)
        drop_front(&link->out, (size_t)sent);
    else if (sent < 0 && errno != EAGAIN && errno != EINTR)
        link_break(link);
    if (link->awaits_room != (link->out.size > 0) && link->watched.on_ready)
        loop_await_room(&link->watched, link->awaits_room = link->out.size > 0);
}

static void make_nonce(struct link *link, int way, unsigned char *nonce) {
    memset(nonce, 0, crypto_aead_chacha20poly1305_ietf_NPUBBYTES);
    memcpy(nonce, &link->counts[way], sizeof(uint64_t));
    link->counts[way]++;
}

void link_send(struct link *link, enum message_kind kind, const void *data, size_t size) {
    if (link->is_broken)
        return;
    struct frame frame = {kind, (uint32_t)size};
    unsigned char nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];
    unsigned char *sealed = allocated(malloc(size + SEAL_SIZE));
    make_nonce(link, SENDING, nonce);
    crypto_aead_chacha20poly1305_ietf_encrypt(sealed, NULL, data, size, (unsigned char *)&frame,
                                              sizeof frame, NULL, nonce, link->keys[SENDING]);
    bytes_append(&link->out, (const char *)&frame, sizeof frame);
    bytes_append(&link->out, (const char *)sealed, size + SEAL_SIZE);
    free(sealed);
    flush(link);
}

// Each way has a key of its own, made from both greetings, so nothing can be replayed or reflected.
static void derive_keys(struct link *link) {
    unsigned char both[2][GREETING_SIZE], keys[2][LINK_KEY_SIZE];
    memcpy(both[link->is_caller], link->greeting, GREETING_SIZE);
    memcpy(both[!link->is_caller], link->in.data, GREETING_SIZE);
    crypto_generichash(keys[0], sizeof keys, both[0], sizeof both,
                       (const unsigned char *)ticket.items[TICKET_KEY], KEY_DIGITS);
    memcpy(link->keys[SENDING], keys[link->is_caller], LINK_KEY_SIZE);
    memcpy(link->keys[RECEIVING], keys[!link->is_caller], LINK_KEY_SIZE);
    drop_front(&link->in, GREETING_SIZE);
    link->has_keys = true;
    link_send(link, MESSAGE_HELLO, "", 0);
}

static bool take_message(struct link *link) {
    struct frame frame;
    if (link->is_broken || link->in.size < sizeof frame)
        return false;
    memcpy(&frame, link->in.data, sizeof frame);
    if (frame.size > (link->is_trusted ? LONGEST_MESSAGE : 0))
        link_break(link);
    if (link->is_broken || link->in.size < sizeof frame + frame.size + SEAL_SIZE)
        return false;
    unsigned char nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];
    unsigned char *data = allocated(malloc(frame.size + 1));
    make_nonce(link, RECEIVING, nonce);
    if (crypto_aead_chacha20poly1305_ietf_decrypt(
            data, NULL, NULL, (unsigned char *)link->in.data + sizeof frame, frame.size + SEAL_SIZE,
            (unsigned char *)&frame, sizeof frame, nonce, link->keys[RECEIVING]) != 0)
        link_break(link);
    data[frame.size] = '\0';
    drop_front(&link->in, sizeof frame + frame.size + SEAL_SIZE);
    if (link->is_trusted && !link->is_broken)
        link->handlers->on_message(link, (struct message){frame.kind, (char *)data, frame.size});
    else
        forget_stranger(link);
    link->is_trusted |= !link->is_broken;
    free(data);
    return true;
}

static void close_link(struct link *link) {
    forget_stranger(link);
    if (link->is_trusted && link->handlers->on_closed)
        link->handlers->on_closed(link);
    if (link->watched.on_ready)
        loop_remove(&link->watched);
    else
        close(link->watched.descriptor);
    bytes_free(&link->in);
    bytes_free(&link->out);
    free(link);
}

// Returns false if the link has gone.
static bool serve(struct link *link) {
    char bytes[PIECE_SIZE];
    ssize_t got = recv(link->watched.descriptor, bytes, sizeof bytes, MSG_DONTWAIT);
    if (got > 0)
        bytes_append(&link->in, bytes, (size_t)got);
    if (!link->has_keys && link->in.size >= GREETING_SIZE)
        derive_keys(link);
    bool has_ended = got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
    while (link->has_keys && take_message(link))
        continue;
    if (has_ended || link->is_broken) {
        close_link(link);
        return false;
    }
    flush(link);
    if (!link->out.size && link->handlers->on_drained)
        link->handlers->on_drained(link);
    return true;
}

static void on_ready(struct watched *watched) {
    serve((struct link *)watched);
}

// A peer whose host has gone silent is given up in about half a minute.
static struct link *open_link(int connection, bool is_caller,
                              const struct link_handlers *handlers) {
    static const int settings[][3] = {{IPPROTO_TCP, TCP_NODELAY, 1},
                                      {SOL_SOCKET, SO_KEEPALIVE, 1},
                                      {IPPROTO_TCP, TCP_KEEPIDLE, 15},
                                      {IPPROTO_TCP, TCP_KEEPINTVL, 5},
                                      {IPPROTO_TCP, TCP_KEEPCNT, 3}};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        setsockopt(connection, settings[i][0], settings[i][1], &settings[i][2], sizeof(int));
    struct link *link = allocated(malloc(sizeof *link));
    *link = (struct link){
        .watched.descriptor = connection, .handlers = handlers, .is_caller = is_caller};
    randombytes_buf(link->greeting, GREETING_SIZE);
    bytes_append(&link->out, (const char *)link->greeting, GREETING_SIZE);
    flush(link);
    return link;
}

bool link_serve_until(struct link *link, const bool *is_done) {
    for (double end = clock_now() + PATIENCE_SECONDS; !*is_done;) {
        struct pollfd events = {link->watched.descriptor, POLLIN | (link->out.size ? POLLOUT : 0),
                                0};
        if (poll(&events, 1, 1000) == 0 && clock_now() > end)
            link_break(link);
        if (!serve(link))
            return false;
    }
    return true;
}

void link_watch(struct link *link) {
    link->watched.on_ready = on_ready;
    loop_add(&link->watched);
    flush(link);
}

struct link *link_call(const char *address, const char *port,
                       const struct link_handlers *handlers) {
    int connection = network_connect(address, port);
    struct link *link = connection < 0 ? NULL : open_link(connection, true, handlers);
    if (!link || !link_serve_until(link, &link->is_trusted))
        return NULL;
    strncpy(link->address, address, sizeof link->address - 1);
    return link;
}

static const struct link_handlers *first_handlers;

static void on_call(struct watched *listener) {
    static size_t turn;
    char address[INET6_ADDRSTRLEN];
    int connection = network_accept(listener->descriptor, address);
    if (connection < 0)
        return;
    struct link **place = &unproven[turn++ % MOST_UNPROVEN];
    if (*place)
        link_break(*place);
    *place = open_link(connection, false, first_handlers);
    memcpy((*place)->address, address, sizeof address);
    link_watch(*place);
}

void link_listen(int listener, const struct link_handlers *handlers) {
    static struct watched watched;
    watched = (struct watched){listener, on_call};
    first_handlers = handlers;
    loop_add(&watched);
}
