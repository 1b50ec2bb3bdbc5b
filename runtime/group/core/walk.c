#include "core/state.h"

// Keeps a period's work constant when nearly all in the roster are gone.
enum { SEARCH_LIMIT = 1024 };

static bool are_coprime(uint32_t a, uint32_t b) {
    while (b) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a == 1;
}

uint32_t walk_next(struct swim *swim, struct walk *walk) {
    if (walk->left == 0) {
        walk->left = walk->length = swim->roster->count;
        walk->position = next_random(&swim->random) % walk->length;
        do
            walk->stride = next_random(&swim->random) % walk->length;
        while (!are_coprime(walk->length, walk->stride));
    }
    walk->left--;
    return walk->position = (walk->position + walk->stride) % walk->length;
}

uint32_t walk_limit(const struct swim *swim) {
    return swim->roster->count < SEARCH_LIMIT ? swim->roster->count : SEARCH_LIMIT;
}

int walk_choose(struct swim *swim, uint32_t *numbers, int most, enum status worst) {
    struct walk walk = {0};
    int count = 0;
    for (uint32_t steps = walk_limit(swim); steps > 0 && count < most; steps--) {
        uint32_t number = walk_next(swim, &walk);
        if (number != swim->self && swim->standings[number].status <= worst)
            numbers[count++] = number;
    }
    return count;
}
