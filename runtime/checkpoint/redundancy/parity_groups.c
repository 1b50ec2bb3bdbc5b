#include "checkpoint/redundancy/parity_groups.h"

#include "checkpoint/redundancy/partners.h"
#include "options/options.h"

_Static_assert(2 * LARGEST_PARITY <= ERASURE_MOST_MEMBERS, "a group takes the ranks left over");

void parity_groups_form(struct parity_groups *groups, const uint64_t *hosts, int size,
                        struct code wanted) {
    groups->count = size < wanted.members ? 1 : size / wanted.members;
    groups->losses = wanted.losses;
    partners_form_ring(hosts, size, &groups->ring);
}

struct parity_group parity_groups_at(const struct parity_groups *groups, int index) {
    struct parity_group group = {.code.losses = groups->losses};
    for (int place = index; place < (int)BUFFER_COUNT(&groups->ring, int); place += groups->count)
        group.ranks[group.code.members++] = *BUFFER_AT(&groups->ring, int, place);
    return group;
}

struct parity_group parity_groups_of(const struct parity_groups *groups, int rank) {
    int place = 0;
    while (*BUFFER_AT(&groups->ring, int, place) != rank)
        place++;
    struct parity_group group = parity_groups_at(groups, place % groups->count);
    group.self = place / groups->count;
    return group;
}

bool parity_groups_outlive_a_node(const struct parity_groups *groups, const uint64_t *hosts) {
    const int *ring = BUFFER_AT(&groups->ring, const int, 0);
    size_t reach = (size_t)groups->count * (size_t)groups->losses;
    for (size_t place = reach; place < BUFFER_COUNT(&groups->ring, int); place++)
        if (hosts[ring[place]] == hosts[ring[place - reach]])
            return false;
    return true;
}
