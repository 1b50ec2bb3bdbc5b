// A timer that brings the running loop to its next head before its countdown has run out.
#ifndef RESIL_CHECKPOINT_WAKEUP_H
#define RESIL_CHECKPOINT_WAKEUP_H

#include <stdbool.h>

// `time` is on the clock of context_now.
void wakeup_set(double time);
void wakeup_cancel(void);
// Safe in any thread.
bool wakeup_has_expired(void);

// Call it at a head, before the loop goes on. The threads of a team could see the timer expire at
// different heads, so while it is set they ask resil_loop_stops at each.
void wakeup_prepare_heads(bool is_team);

#endif
