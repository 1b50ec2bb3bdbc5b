#include "supervisor/placement.h"

#include <string.h>

static void move_host(struct allocation *allocation, size_t from, size_t to) {
    struct host *hosts = allocation->hosts, moved = hosts[from];
    if (from < to)
        memmove(hosts + from, hosts + from + 1, (to - from) * sizeof moved);
    else
        memmove(hosts + to + 1, hosts + to, (from - to) * sizeof moved);
    hosts[to] = moved;
}

// Afterwards the hosts that are left come first.
static void put_in_order(struct allocation *allocation, struct placement_request request) {
    struct host *hosts = allocation->hosts;
    const struct host *own = allocation_find(allocation, request.own_host, NULL);
    if (own)
        move_host(allocation, (size_t)(own - hosts), 0);
    size_t working = allocation->count - (size_t)request.spare_hosts, next_spare = working;
    for (size_t i = 0; i < working; i++) {
        while (next_spare < allocation->count && hosts[next_spare].is_lost)
            next_spare++;
        if (hosts[i].is_lost && next_spare < allocation->count) {
            struct host lost = hosts[i];
            hosts[i] = hosts[next_spare];
            hosts[next_spare] = lost;
        }
    }
    for (size_t i = allocation->count; i-- > 0;) {
        hosts[i].processes = 0;
        if (hosts[i].is_lost)
            move_host(allocation, i, allocation->count - 1);
    }
}

// As evenly as their slots allow. Returns how many processes find no room.
static int spread(struct host *hosts, size_t count, int processes) {
    for (int before = processes + 1; processes > 0 && processes < before;) {
        before = processes;
        for (struct host *host = hosts; host < hosts + count && processes > 0; host++)
            if (host->slots == SLOTS_UNKNOWN || host->processes < host->slots) {
                host->processes++;
                processes--;
            }
    }
    return processes;
}

// The launcher fills one host after another. Returns how many the ranks take, or 0 if no spare
// would share a host with them or the slots are not known.
static size_t hosts_shared_with_spares(const struct allocation *allocation,
                                       struct placement_request request) {
    size_t taken = 0;
    long slots = 0;
    for (size_t i = 0; i < allocation->count; i++) {
        const struct host *host = &allocation->hosts[i];
        if (host->slots == SLOTS_UNKNOWN)
            return 0;
        if (!host->is_lost && slots < request.ranks) {
            slots += host->slots;
            taken++;
        }
    }
    return request.spares > 0 && slots > request.ranks ? taken : 0;
}

bool placement_make(struct allocation *allocation, struct placement_request request) {
    put_in_order(allocation, request);
    size_t left = allocation_hosts_left(allocation);
    size_t working = request.spare_hosts ? allocation->count - (size_t)request.spare_hosts
                                         : hosts_shared_with_spares(allocation, request);
    if (working > left)
        working = left;
    if (working == 0 || spread(allocation->hosts, working, request.ranks) > 0)
        return false;
    size_t for_spares = 0;
    // Without spare hosts, no more are taken than the spares fill.
    for (long room = 0;
         working + for_spares < left && (request.spare_hosts || room < request.spares);)
        room += allocation->hosts[working + for_spares++].slots;
    return spread(allocation->hosts + working, for_spares, request.spares) == 0;
}

int placement_most_ranks(struct allocation *allocation, struct placement_request request) {
    request.spares = 0;
    if (!placement_make(allocation, request))
        return 0;
    int most = 0;
    for (size_t i = 0; i < allocation->count; i++)
        if (allocation->hosts[i].processes > most)
            most = allocation->hosts[i].processes;
    return most;
}
