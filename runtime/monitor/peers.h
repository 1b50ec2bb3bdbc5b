// The processes that this one may accuse of being frozen: those of its own host and of the next
// two.
#ifndef RESIL_MONITOR_PEERS_H
#define RESIL_MONITOR_PEERS_H

#include "base/buffer.h"
#include "base/report.h"
#include "resil_group.h"

enum { WATCHED_HOSTS = 3 };

struct peer {
    struct resil_group_card card; // its id is the launcher's number
    uint64_t node;
    uint64_t birth; // tells it from a later process with its pid
    int64_t pid;
};

struct peer peers_describe_self(struct resil_group_card card);
// Sets `hosts` to lists of struct peer, this process's own host first. Some may stay empty.
void peers_choose(const struct peer *all, int count, struct buffer hosts[WATCHED_HOSTS]);
// For one of this host. Returns false if it has gone already.
bool peers_kill(const struct peer *peer);

// The numeric address at which this process is to be reached, or null for the library's choice.
const char *peers_address(bool is_one_host, struct problem *problem);

#endif
