// Finds where a run with a kill first departs from the undisturbed one, by running both again.
#ifndef RESIL_VERIFY_DIVERGENCE_H
#define RESIL_VERIFY_DIVERGENCE_H

#include "verify/oracle.h"

// Prints what it finds. The loop has run `iterations` times.
void divergence_search(const struct oracle *oracle, const struct trial *failed,
                       uint64_t iterations);

#endif
