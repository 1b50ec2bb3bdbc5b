#include "base/delta.h"
#include "expect.h"

#include <string.h>

enum { ROOM = 40 * DELTA_BLOCK };

static char state[ROOM];

static size_t apply(const struct delta *delta, const struct buffer *own, struct buffer *mirror) {
    struct buffer changes = {0};
    size_t sent = 0;
    delta_list_changes(delta, own->size, (size_t)3 * DELTA_BLOCK, &changes);
    mirror->size = 0;
    buffer_extend(mirror, own->size);
    BUFFER_EACH(&changes, const struct stretch_of_bytes, change) {
        EXPECT(change->size && change->size <= (size_t)3 * DELTA_BLOCK);
        memcpy(mirror->data + change->start, own->data + change->start, change->size);
        sent += change->size;
    }
    buffer_release(&changes);
    return sent;
}

// A mirror that gets only the changes stays equal, however the bytes grow, shrink and shift.
static void test_mirror(void) {
    struct delta delta = DELTA_EMPTY;
    struct buffer own = {0}, mirror = {0};
    size_t size = ROOM, lead = 8;
    for (int round = 0; round < 300; round++) {
        bool keeps_shape = round && random_below(3);
        size = keeps_shape ? size : 1 + random_below(ROOM);
        lead = keeps_shape ? lead : 8 * (1 + random_below(2));
        size_t touched = random_below(4);
        for (size_t i = 0; i < touched; i++)
            state[random_below(2) ? random_below(size) : size - 1]++;
        delta_begin(&delta, own.size);
        own.size = 0;
        memset(buffer_extend(&own, lead + size), round, lead);
        delta_copy(&delta, &own, lead, state, size);
        size_t sent = apply(&delta, &own, &mirror);
        EXPECT(memcmp(own.data + lead, state, size) == 0);
        EXPECT(memcmp(own.data, mirror.data, own.size) == 0);
        EXPECT(!keeps_shape || sent <= lead + touched * DELTA_BLOCK);
    }
    buffer_release(&own);
    buffer_release(&mirror);
    buffer_release(&delta.same);
}

static void test_places(void) {
    struct delta delta = DELTA_EMPTY;
    size_t place = delta_place(&delta, 1, 1000);
    EXPECT(delta_place(&delta, 1, 9000) == place && delta_place(&delta, 1, 8) == place);
    EXPECT(delta_place(&delta, 1, 1000000) >= 1000000);
    EXPECT(delta_place(&delta, 1, 1000) == place);
    map_release(&delta.places);
}

int main(void) {
    test_mirror();
    test_places();
    return 0;
}
