// A challenge over TCP, which tells a frozen member from one that UDP does not reach. The caller
// sends the member's id, a nonce and their seal; the member returns its own seal of the same.
#ifndef RESIL_GROUP_KNOCK_H
#define RESIL_GROUP_KNOCK_H

#include "seal.h"

#include <poll.h>

enum {
    CHALLENGE_SIZE = 8 + 24,
    KNOCK_SIZE = CHALLENGE_SIZE + SEAL_SIZE,
    VISITOR_LIMIT = 16,
    DOOR_WATCH_LIMIT = 1 + VISITOR_LIMIT
};

// A connection whose knock has not all arrived.
struct visitor {
    int fd;
    size_t size;
    double since;
    unsigned char knock[KNOCK_SIZE];
};

// Only the group's thread uses it, and never waits for a visitor.
struct door {
    int listener;
    uint64_t id;
    const struct keys *keys;
    double shut_until;
    int visitor_count;
    struct visitor visitors[VISITOR_LIMIT];
};

// Takes the listening socket.
void door_open(struct door *door, int listener, uint64_t id, const struct keys *keys);
// Fills in what to wait for, and returns how many that is.
int door_watch(const struct door *door, struct pollfd *watched, double now);
// Returns how many knocks had a bad seal or were meant for another.
int door_serve(struct door *door, const struct pollfd *watched, double now);
void door_close(struct door *door);

// Returns 0, or the errno that says why there was no answer.
int knock_at(const struct resil_group_card *card, const struct keys *keys, double seconds);

#endif
