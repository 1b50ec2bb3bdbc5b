// A server is the coordinator, which `resil` starts, or a member, which a host's first rank starts.
// Files come down a tree of servers. Marks and the state go from the coordinator to each member.
#ifndef RESIL_STAGER_SERVER_H
#define RESIL_STAGER_SERVER_H

#include "stage/index.h"
#include "stager/link.h"

extern struct role {
    // Has the entry added to the cache and passed to tree_spread, now or later.
    void (*fetch)(enum subject subject, const char *path);
    void (*announce_write)(const char *path);
    void (*renew_lease)(void);
    void (*warn)(const char *text);
    void (*warn_of_death)(void); // called in the keeper; may be NULL
    bool pushes;
} role;

struct welcome {
    char cache[CACHE_PATH_SIZE];
    uint64_t limit;
    bool pushes;
    char parent[INET6_ADDRSTRLEN]; // empty for the coordinator
    char parent_port[8];
};

struct state {
    uint32_t round;
    uint32_t settled_round;
    double lease_left;
    bool is_on;
};

// Each text is said once for the job.
void server_warn(const char *text);

int coordinator_run(void);
// `local_listener` is the socket for the host's processes.
_Noreturn void member_run(int local_listener);

#endif
