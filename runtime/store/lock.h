// Keeps a second job out of a directory. flock is missing on some cluster file systems, and on
// others binds one node only. So the lock is a numbered file that its holders keep rewriting:
// one that stands still is taken over by making the next number.
#ifndef RESIL_STORE_LOCK_H
#define RESIL_STORE_LOCK_H

#include "base/report.h"

#include <stdint.h>

enum { LOCK_PATIENCE_SECONDS = 6 };

struct lock {
    const char *directory;
    uint64_t number;
    uint64_t family;   // launches of one `resil run` share it, and need not wait; 0 for none
    bool has_one_life; // the job ends with any of its processes
};

enum lock_outcome { LOCK_TAKEN, LOCK_HELD_BY_OTHER, LOCK_UNWRITABLE };

// Sets the lock's number, or says who holds it or why it cannot be written.
enum lock_outcome lock_take(struct lock *lock, struct problem *why);
// When a holder last wrote it, in nanoseconds since 1970; 0 if there is none.
int64_t lock_last_beat(const char *directory);
// Keeps it alive from a thread. Several processes may; a second call does nothing.
void lock_tend(const struct lock *lock);
// Whether another job has taken it over, as it may while this one is suspended.
bool lock_is_lost(const struct lock *lock);
void lock_stop_tending(void);
// Once all have stopped tending it.
void lock_release(const struct lock *lock);

#endif
