// The cards of every member ever heard of, numbered in the order of their arrival.
#ifndef RESIL_GROUP_ROSTER_H
#define RESIL_GROUP_ROSTER_H

#include "resil_group.h"

#define NOBODY UINT32_MAX

struct roster {
    struct resil_group_card *cards;
    uint32_t *slots; // a hash table of numbers plus one, twice as long as the capacity
    uint32_t count, capacity;
};

uint32_t roster_find(const struct roster *roster, uint64_t id);
// The id must be new. Returns its number, or NOBODY if memory or the limit is exhausted.
uint32_t roster_add(struct roster *roster, const struct resil_group_card *card);
void roster_release(struct roster *roster);

bool cards_are_equal(const struct resil_group_card *a, const struct resil_group_card *b);

// The finalizer of SplitMix64.
static inline uint64_t scramble(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}

static inline uint64_t next_random(uint64_t *state) {
    return scramble(*state += 0x9e3779b97f4a7c15U);
}

#endif
