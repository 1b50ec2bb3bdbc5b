// What the program has told the runtime about itself, through entry/.
#ifndef RESIL_JOB_EXECUTABLE_H
#define RESIL_JOB_EXECUTABLE_H

#include "resil_abi.h"

#include <stdbool.h>

struct executable {
    bool has_units; // that resilcc has instrumented
    bool has_loops;
    bool has_parallel_loops; // that all threads of a team run
    int loop_sites;          // regions too
    bool is_serial;          // it has no MPI, so the runtime starts and stops that
    bool is_in_main;
};

extern struct executable executable;

static inline bool job_is_protected(void) {
    return executable.loop_sites > 0;
}

#endif
