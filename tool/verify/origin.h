// Finds where a run with a kill first departs from the undisturbed one, by running both again.
#ifndef RESIL_VERIFY_ORIGIN_H
#define RESIL_VERIFY_ORIGIN_H

#include "verify/judge.h"

// Prints what it finds. The loop has run `iterations` times.
void origin_search(const struct judge *judge, const struct trial *failed, uint64_t iterations);

#endif
