// What a replay of set-up must expect, and the end of one that has gone another way.
#ifndef RESIL_REPLAY_MODE_H
#define RESIL_REPLAY_MODE_H

#include "base/report.h"
#include "store/cache.h"

enum replay_mode {
    REPLAY_PLAIN,
    REPLAY_REBUILT,      // the program is another build than the checkpoint's
    REPLAY_RECONFIGURED, // set-up runs with live MPI and inputs, and writes a new log
};

extern enum replay_mode replay_mode;

// From the loading of the checkpoint until one with the new values is taken.
static inline bool replay_is_reconfiguring(void) {
    return replay_mode == REPLAY_RECONFIGURED && caches.epoch <= 1;
}

// Ends the job: a replay has come to something that its log does not have.
__attribute__((noreturn)) void replay_diverge(const char *format, ...) PRINTF_LIKE(1);

#endif
