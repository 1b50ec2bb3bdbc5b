// Which rank this process is, and how it came to be that.
#ifndef RESIL_JOB_JOB_H
#define RESIL_JOB_JOB_H

#include "job/executable.h"
#include "job/phase.h"
#include "job/settings.h"

#include <sys/types.h>

enum { NO_RANK = -1 };

struct job {
    pid_t pid; // from the start of MPI; a child that the program forks has another
    int rank;
    int size;
    int spares;          // that are left
    bool is_replacement; // and has not yet resumed
    bool is_resuming;    // the same, in the place of a process of an earlier launch
};

extern struct job job;

// Whether it can do anything about a failure.
static inline bool job_can_act(void) {
    return job_is_protected() && (settings.spares || settings.dir);
}

#endif
