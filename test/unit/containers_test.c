#include "base/map.h"
#include "expect.h"
#include "state/ranges.h"

#include <string.h>

// Through any mix of insertions and removals, the map holds what a plain array does.
static void test_map(void) {
    enum { KEYS = 500 };
    uint64_t model[KEYS] = {0};
    struct map map = MAP_OF(uint64_t);
    for (uint64_t round = 1; round < 100000; round++) {
        size_t key = 1 + random_below(KEYS - 1);
        const uint64_t *found = map_find(&map, key);
        EXPECT((found ? *found : 0) == model[key]);
        if (random_below(2)) {
            *(uint64_t *)map_insert(&map, key, NULL) = model[key] = round;
        } else {
            EXPECT(map_remove(&map, key) == (model[key] != 0));
            model[key] = 0;
        }
    }
    map_release(&map);
}

// The parts outside the holes are exactly the bytes that no hole covers, however holes overlap.
static void test_ranges(void) {
    for (int round = 0; round < 2000; round++) {
        char covered[100] = {0}, visited[100] = {0};
        struct buffer holes = {0};
        for (size_t left = random_below(6); left--;) {
            struct range hole = {visited + random_below(80), random_below(20)};
            buffer_append(&holes, &hole, sizeof hole);
            memset(covered + (hole.start - visited), 1, hole.size);
        }
        ranges_normalize(&holes);
        for (struct range rest = {visited + 10, 70}, part;
             ranges_next_outside(&holes, &rest, &part);)
            memset(part.start, 1, part.size);
        for (int i = 0; i < 100; i++) {
            EXPECT(visited[i] == (i >= 10 && i < 80 && !covered[i]));
            EXPECT(ranges_hold(&holes, &visited[i]) == covered[i]);
        }
        buffer_release(&holes);
    }
}

int main(void) {
    test_map();
    test_ranges();
    return 0;
}
