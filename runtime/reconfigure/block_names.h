// Calls heap blocks by the way that leads to them from a variable, such as `sim->atoms`.
#ifndef RESIL_RECONFIGURE_BLOCK_NAMES_H
#define RESIL_RECONFIGURE_BLOCK_NAMES_H

#include "replay/portions.h"

struct block_names {
    struct map by_address;
    struct buffer queue, text;
};

void block_names_find(struct block_names *names, const struct buffer *roots);
// Appends the name of the portion's variable or block, and gives an untyped block the type of its
// pointer. Returns false if no variable is known to lead there.
bool block_names_print(const struct block_names *names, struct portion *portion,
                       struct buffer *name);
void block_names_release(struct block_names *names);

#endif
