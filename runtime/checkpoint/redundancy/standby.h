// A waiting spare touches the memory for the image that it will receive. The kernel may take that
// memory back whenever it needs it.
#ifndef RESIL_CHECKPOINT_REDUNDANCY_STANDBY_H
#define RESIL_CHECKPOINT_REDUNDANCY_STANDBY_H

#include "store/cache.h"

// On rank 0: tells the spares how large the images are, if that is news.
void standby_announce(size_t image_size);
// On a spare, when rank 0 has called: returns whether that was the message.
bool standby_prepare(void);
// Gives that memory to an empty copy, if the budget has room for it.
void standby_give(struct copy *copy);

#endif
