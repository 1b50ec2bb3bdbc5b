// How much of the run the marked loops hold. The rest is not protected, and the user is told if
// that is most of it.
#ifndef RESIL_JOB_COVERAGE_H
#define RESIL_JOB_COVERAGE_H

#include "resil_abi.h"

#include <stdbool.h>

void coverage_start(void);
// At each head that the runtime sees. A region counts until the next head, since it is saved on
// entry.
void coverage_note_head(const struct resil_site *site, bool leaves);
void coverage_finish(void);

#endif
