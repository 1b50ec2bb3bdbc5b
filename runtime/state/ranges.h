// Sorted lists of ranges, to cut holes with.
#ifndef RESIL_STATE_RANGES_H
#define RESIL_STATE_RANGES_H

#include "base/buffer.h"
#include "state/modules.h"

// Sorts a buffer of ranges and joins those that overlap.
void ranges_normalize(struct buffer *ranges);
bool ranges_hold(const struct buffer *ranges, const void *address);
// Takes the next part that lies in no hole off the front of `rest`. Returns false at the end.
bool ranges_next_outside(const struct buffer *holes, struct range *rest, struct range *part);

#endif
