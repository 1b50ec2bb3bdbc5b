// The Reed-Solomon code of a parity group. Its members' blocks are taken in rows. In each row a
// member gives `data` blocks and keeps `losses` blocks of parity, and the row has one stripe for
// each member. Every stripe has one block on every member, so any `losses` members can be rebuilt.
#ifndef RESIL_STORE_ERASURE_H
#define RESIL_STORE_ERASURE_H

#include "base/buffer.h"

enum { ERASURE_MOST_MEMBERS = 64 };

struct code {
    int members;
    int losses;
};

static inline int erasure_data(struct code code) {
    return code.members - code.losses;
}

// A member's position in a stripe. One below erasure_data is the number of its block in the row;
// the others are parity.
static inline int erasure_position(struct code code, int member, int stripe) {
    return (member - stripe + code.members) % code.members;
}

// The stripe in which a member has a position, and the member that has it in a stripe.
static inline int erasure_stripe(struct code code, int member, int position) {
    return erasure_position(code, member, position);
}

static inline int erasure_member(struct code code, int stripe, int position) {
    return (stripe + position) % code.members;
}

// How to work out one block of a stripe from erasure_data others.
struct formula {
    int sources;
    unsigned char tables[32 * ERASURE_MOST_MEMBERS];
};

// `known` has the positions of the sources.
void erasure_derive(struct code code, const int *known, int wanted, struct formula *formula);
// The sources are whole blocks, one after another. So is the result.
void erasure_apply(const struct formula *formula, const char *sources, char *result);

#endif
