// What a checkpoint in a file says of its program: the arguments, the variables and their types. It
// is text, a line for each fact, so that a difference can be named.
#ifndef RESIL_STATE_DESCRIPTION_H
#define RESIL_STATE_DESCRIPTION_H

#include "base/buffer.h"
#include "base/report.h"
#include "resil_abi.h"

void description_add_unit(const struct resil_unit *unit);
// Call it before the program can change them.
void description_set_arguments(int argc, char **argv);
// Takes stock, when MPI starts. What is loaded later is not there yet when a resume compares.
void description_freeze(const char *mpi);
// Adds the variables of a loop, or of a call on the way to one.
void description_add_site(const struct resil_unit *unit, const struct resil_site *site);

struct reader description_text(void);
// Whether this process can take on the state of the one that wrote `saved`. A `doubt` is for
// the user to judge.
bool description_fits(struct reader saved, bool allows_other_arguments, struct problem *difference,
                      struct problem *doubt);

#endif
