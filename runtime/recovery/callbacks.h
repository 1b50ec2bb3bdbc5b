// Roles, and the functions that run after a recovery.
#ifndef RESIL_RECOVERY_CALLBACKS_H
#define RESIL_RECOVERY_CALLBACKS_H

#include "resil_abi.h"

struct callback_run {
    enum resil_recovered as;
    // From the directive's clauses; either may be null.
    void (*on_survivor)(void);
    void (*on_replacement)(void);
};

// The list of callbacks is part of the state, so that a replayed set-up adds none twice.
void callbacks_start(void);
// Takes a struct callback_run.
void callbacks_run(void *run);

#endif
