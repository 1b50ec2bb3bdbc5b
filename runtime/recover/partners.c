#include "recover/partners.h"

#include "base/buffer.h"

struct seat {
    uint64_t host;
    int rank;
};

static int by_host(const void *a, const void *b) {
    const struct seat *left = a, *right = b;
    if (left->host != right->host)
        return left->host < right->host ? -1 : 1;
    return left->rank - right->rank;
}

// The ranks sit in a ring, node by node. A step as long as the largest node leaves any node.
struct neighbours partners_of(int rank, const uint64_t *hosts, int size) {
    struct buffer ring = {0};
    for (int each = 0; each < size; each++)
        BUFFER_PUSH(&ring, struct seat, hosts[each], each);
    buffer_sort(&ring, sizeof(struct seat), by_host);
    const struct seat *seats = BUFFER_AT(&ring, struct seat, 0);
    int own = 0, largest = 0;
    for (int i = 0, run = 0; i < size; i++) {
        run = i && seats[i].host == seats[i - 1].host ? run + 1 : 1;
        largest = run > largest ? run : largest;
        own = seats[i].rank == rank ? i : own;
    }
    int step = largest == size ? 1 : largest;
    struct neighbours neighbours = {seats[(own + step) % size].rank,
                                    seats[(own + size - step) % size].rank};
    buffer_release(&ring);
    return neighbours;
}
