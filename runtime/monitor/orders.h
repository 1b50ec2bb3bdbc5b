// What `resil checkpoint`, `evacuate` and `add-spares` ask of the job, and the progress that
// `resil status` shows. Rank 0 alone uses the files. An order stays in them until it is answered,
// so it outlasts that rank.
#ifndef RESIL_MONITOR_ORDERS_H
#define RESIL_MONITOR_ORDERS_H

#include "options/control.h"

#include <stdbool.h>

// In each planning round.
void orders_poll(void);
// Whether an order is waiting for a checkpoint.
bool orders_are_waiting(void);

// After that checkpoint, on all ranks. Its kind is 0 if it has been withdrawn. Returns false if a
// process has died.
bool orders_share(struct order *order);
void orders_answer(struct answer answer);

void orders_note_checkpoint(void);

#endif
