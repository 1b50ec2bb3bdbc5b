// Messages between two servers, encrypted and authenticated under the job's key.
#ifndef RESIL_STAGER_LINK_H
#define RESIL_STAGER_LINK_H

#include "common/bytes.h"
#include "common/network.h"
#include "stager/loop.h"

#include <stdint.h>

enum message_kind {
    MESSAGE_HELLO,
    // Between a member and the coordinator.
    MESSAGE_JOIN,        // its port
    MESSAGE_WELCOME,     // a struct welcome
    MESSAGE_STATE,       // a struct state
    MESSAGE_ACKNOWLEDGE, // a round
    MESSAGE_WRITE,       // a path
    MESSAGE_LEASE,
    MESSAGE_WARNING, // its text
    MESSAGE_END,
    // Along the tree. The coordinator sends entries too, which are marks.
    MESSAGE_ADOPT,
    MESSAGE_WANT,    // a struct request
    MESSAGE_REFUSAL, // the same, if the index has no room for the answer
    MESSAGE_ENTRY,   // a struct entry
    MESSAGE_PIECE,   // of the content that the last entry describes
};

enum { LONGEST_MESSAGE = 1 << 20, PIECE_SIZE = 64 << 10, LINK_KEY_SIZE = 32, GREETING_SIZE = 16 };

struct message {
    enum message_kind kind;
    const char *data; // aligned, and followed by a NUL
    size_t size;
};

struct link;

struct link_handlers {
    void (*on_message)(struct link *link, struct message message);
    void (*on_drained)(struct link *link); // may be NULL
    void (*on_closed)(struct link *link);  // may be NULL. The link is freed afterwards
};

struct link {
    struct watched watched;
    const struct link_handlers *handlers;
    void *owner;
    char address[INET6_ADDRSTRLEN];
    bool is_caller, has_keys, is_trusted, is_broken, awaits_room;
    unsigned char greeting[GREETING_SIZE], keys[2][LINK_KEY_SIZE]; // for sending, and receiving
    uint64_t counts[2];
    struct bytes in, out;
};

// NULL unless the peer has proved that it has the key.
struct link *link_call(const char *address, const char *port, const struct link_handlers *handlers);
// Hands a link from link_call over to the loop.
void link_watch(struct link *link);
// Serves the listener from now on. Each link has these handlers until they are changed.
void link_listen(int listener, const struct link_handlers *handlers);

void link_send(struct link *link, enum message_kind kind, const void *data, size_t size);
// Blocks for some seconds at most, and calls the handlers. Returns false if the link has gone.
bool link_serve_until(struct link *link, const bool *is_done);
// Its handler hears of this in a later turn of the loop.
void link_break(struct link *link);

#endif
