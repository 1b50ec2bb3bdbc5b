// A rollback that meets a place where no exception can be thrown: a thread, a parallel region, or
// the main thread while others work for it. The program then runs on, with MPI calls that do
// nothing and its output held back, until the main thread communicates by itself or comes to a
// head.
#ifndef RESIL_RECOVERY_DEFERRAL_H
#define RESIL_RECOVERY_DEFERRAL_H

#include <stdbool.h>

// Whether this thread is in such a place.
bool deferral_holds_here(void);

void deferral_begin(void);
// The rollback has come to a head, or to the start of main.
void deferral_end(void);

// Unwinds, if a rollback has waited for that and this is a place for it.
void deferral_unwind_if_due(void);

#endif
