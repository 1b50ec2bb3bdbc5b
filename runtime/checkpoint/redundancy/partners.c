#include "checkpoint/redundancy/partners.h"

struct place {
    uint64_t host;
    int rank;
};

static int by_host(const void *a, const void *b) {
    const struct place *left = a, *right = b;
    if (left->host != right->host)
        return left->host < right->host ? -1 : 1;
    return left->rank - right->rank;
}

void partners_form_ring(const uint64_t *hosts, int size, struct buffer *ring) {
    struct buffer places = {0};
    for (int rank = 0; rank < size; rank++)
        BUFFER_PUSH(&places, struct place, hosts[rank], rank);
    buffer_sort(&places, sizeof(struct place), by_host);
    ring->size = 0;
    BUFFER_EACH(&places, const struct place, place)
        BUFFER_PUSH(ring, int, place->rank);
    buffer_release(&places);
}

// A step as long as the largest node leaves any node.
static int find_step(const uint64_t *hosts, const int *ring, int size) {
    int largest = 0;
    for (int i = 0, run = 0; i < size; i++) {
        run = i && hosts[ring[i]] == hosts[ring[i - 1]] ? run + 1 : 1;
        largest = run > largest ? run : largest;
    }
    return largest == size ? 1 : largest;
}

struct neighbours partners_of(int rank, const uint64_t *hosts, int size) {
    struct buffer ring = {0};
    partners_form_ring(hosts, size, &ring);
    const int *ranks = BUFFER_AT(&ring, int, 0);
    int own = 0, step = find_step(hosts, ranks, size);
    while (ranks[own] != rank)
        own++;
    struct neighbours neighbours = {ranks[(own + step) % size], ranks[(own + size - step) % size]};
    buffer_release(&ring);
    return neighbours;
}

int partners_on_one_node(const uint64_t *earlier_hosts, const uint64_t *hosts, int size) {
    struct buffer ring = {0};
    partners_form_ring(earlier_hosts, size, &ring);
    const int *ranks = BUFFER_AT(&ring, int, 0);
    int count = 0, step = find_step(earlier_hosts, ranks, size);
    for (int i = 0; i < size; i++)
        count += hosts[ranks[i]] == hosts[ranks[(i + step) % size]];
    buffer_release(&ring);
    return count;
}
