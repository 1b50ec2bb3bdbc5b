#include "recover/groups.h"

#include "options/options.h"
#include "recover/partners.h"

_Static_assert(2 * LARGEST_PARITY <= ERASURE_MOST_MEMBERS, "a group takes the ranks left over");

void groups_form(struct parity_groups *groups, const uint64_t *hosts, int size,
                 struct code wanted) {
    groups->count = size < wanted.members ? 1 : size / wanted.members;
    groups->losses = wanted.losses;
    partners_seat(hosts, size, &groups->ring);
}

struct parity_group groups_at(const struct parity_groups *groups, int index) {
    struct parity_group group = {.code.losses = groups->losses};
    for (int seat = index; seat < (int)BUFFER_COUNT(&groups->ring, int); seat += groups->count)
        group.ranks[group.code.members++] = *BUFFER_AT(&groups->ring, int, seat);
    return group;
}

struct parity_group groups_of(const struct parity_groups *groups, int rank) {
    int seat = 0;
    while (*BUFFER_AT(&groups->ring, int, seat) != rank)
        seat++;
    struct parity_group group = groups_at(groups, seat % groups->count);
    group.self = seat / groups->count;
    return group;
}

bool groups_outlive_a_node(const struct parity_groups *groups, const uint64_t *hosts) {
    const int *ring = BUFFER_AT(&groups->ring, const int, 0);
    size_t reach = (size_t)groups->count * (size_t)groups->losses;
    for (size_t seat = reach; seat < BUFFER_COUNT(&groups->ring, int); seat++)
        if (hosts[ring[seat]] == hosts[ring[seat - reach]])
            return false;
    return true;
}
