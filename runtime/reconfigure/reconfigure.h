// Resumes a job whose set-up may give other values than it did. With --reconfigure, set-up runs
// with live MPI and inputs and writes a new log, and the checkpoint takes the values that the loop
// has not changed. After a mere rebuild, such a value is refused.
#ifndef RESIL_RECONFIGURE_RECONFIGURE_H
#define RESIL_RECONFIGURE_RECONFIGURE_H

#include "checkpoint/files/fetching.h"
#include "resil_abi.h"
#include "state/symbol_map.h"

// Whether --reconfigure is given, and no launch of this `resil run` has carried it out.
bool reconfigure_is_wanted(void);

// All ranks call it, once the checkpoint's images have been translated.
void reconfigure_prepare(uint64_t number, const struct fetched *record,
                         struct translation *translation);
// After a replay has been begun.
void reconfigure_begin_set_up(void);

// At each head on the way. Returns whether reconfigure_judge needs the checkpoint's memory.
bool reconfigure_compare(int route, const struct buffer *roots);
// May end the job. Nothing outside the process has changed by then.
void reconfigure_judge(bool is_last_head);
// After the restore of the state in which an earlier loop was left.
void reconfigure_leave(const struct resil_loop *loop, const struct buffer *roots);
// After the restore of the checkpoint.
void reconfigure_apply(void);
// Before the loop goes on. Returns false if a process has died.
bool reconfigure_save(const struct resil_loop *loop, const struct buffer *roots);

#endif
