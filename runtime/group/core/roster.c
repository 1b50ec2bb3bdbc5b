#include "core/roster.h"

#include <stdlib.h>
#include <string.h>

static uint32_t *slot_of(const struct roster *roster, uint64_t id) {
    uint32_t mask = 2 * roster->capacity - 1;
    uint32_t at = scramble(id) & mask;
    while (roster->slots[at] && roster->cards[roster->slots[at] - 1].id != id)
        at = (at + 1) & mask;
    return &roster->slots[at];
}

static bool grow(struct roster *roster) {
    uint32_t capacity = roster->capacity ? 2 * roster->capacity : 8;
    if (capacity > RESIL_GROUP_MEMBER_LIMIT)
        return false;
    struct resil_group_card *cards = realloc(roster->cards, capacity * sizeof *cards);
    if (!cards)
        return false;
    roster->cards = cards;
    uint32_t *slots = calloc(2 * (size_t)capacity, sizeof *slots);
    if (!slots)
        return false;
    free(roster->slots);
    roster->slots = slots;
    roster->capacity = capacity;
    for (uint32_t i = 0; i < roster->count; i++)
        *slot_of(roster, cards[i].id) = i + 1;
    return true;
}

uint32_t roster_find(const struct roster *roster, uint64_t id) {
    return roster->count ? *slot_of(roster, id) - 1 : NOBODY;
}

uint32_t roster_add(struct roster *roster, const struct resil_group_card *card) {
    if (roster->count == roster->capacity && !grow(roster))
        return NOBODY;
    roster->cards[roster->count] = *card;
    *slot_of(roster, card->id) = roster->count + 1;
    return roster->count++;
}

void roster_release(struct roster *roster) {
    free(roster->cards);
    free(roster->slots);
    *roster = (struct roster){0};
}

bool cards_are_equal(const struct resil_group_card *a, const struct resil_group_card *b) {
    return a->id == b->id && a->udp_port == b->udp_port && a->tcp_port == b->tcp_port &&
           memcmp(a->address, b->address, sizeof a->address) == 0;
}
