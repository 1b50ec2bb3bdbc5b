// Before files are taken back: has anyone but the job changed them, or the job's inputs?
#ifndef RESIL_RECOVER_STRANGERS_H
#define RESIL_RECOVER_STRANGERS_H

#include "base/report.h"
#include "files/undo_log.h"

// All ranks take part, each with its loaded log and the image that it goes back to, which may be
// empty. `last_alive` is INT64_MAX in a running job. Ends the job if any has, or finds, a problem.
// Returns false if a process has died.
bool strangers_check(const struct undo_log *log, struct reader image, int64_t last_alive,
                     struct problem *problem);

#endif
