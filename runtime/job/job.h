// This process's place in the job.
#ifndef RESIL_JOB_JOB_H
#define RESIL_JOB_JOB_H

#include "checkpoint/redundancy/partners.h"
#include "job/phase.h"
#include "options/options.h"
#include "recovery/plan.h"
#include "resil_abi.h"
#include "store/cache.h"

#include <mpi.h>

enum { NO_RANK = -1 };

struct job {
    struct options options;
    bool is_in_main;
    bool is_starting_mpi;
    bool started;   // MPI is up
    bool is_early;  // it is up, and the program has not yet called MPI_Init
    bool finalized; // the program has called MPI_Finalize; part of the state
    bool finished;  // no failure can be repaired any more
    bool is_repairing;
    enum stage stage;
    bool has_units;
    bool has_loops;
    int loop_sites; // regions too

    double start_time; // of set-up
    int rank;
    int size;
    int spares;
    MPI_Comm everyone; // ranks and spares
    MPI_Comm ranks;
    MPI_Comm meetings;     // for rounds.h
    MPI_Comm determinants; // for determinants.h; null unless the level may be local
    struct neighbours neighbours;
    struct parity_groups groups;      // whose parity is held
    struct parity_groups next_groups; // in a repair, those that suit the new placement
    struct parity_group group;        // this rank's, in `groups`

    uint64_t epoch; // of the last checkpoint
    struct cache own;
    struct cache held;
    int held_rank;       // whose copy this one holds, except during a repair
    bool is_replacement; // and has not yet resumed
    bool is_resuming;    // the same, in the place of a process of an earlier launch
    bool is_moving;      // the last repair has moved ranks and lost none; until they resume
    bool is_retired;     // its rank has moved away
    bool is_serial;      // the program has no MPI, so the runtime starts and stops it
};

extern struct job job;

static inline bool job_is_protected(void) {
    return job.loop_sites > 0;
}

// Whether it can do anything about a sick or frozen process.
static inline bool job_can_act(void) {
    return job_is_protected() && (job.options.spares || job.options.dir);
}

// Reads the settings, once. A bad one is reported by job_start, which can end the whole job.
void job_configure(void);
// Call it as soon as the program is known to have a loop.
void job_expect_files(void);
// Starts MPI. A spare returns only to take over a rank.
void job_start(int *argc, char ***argv, int thread_level);
// Before MPI_Init, the first change of a file starts MPI, and in a resume the first look at one.
void job_start_for_files(bool changes);
// For MPI_Finalize: waits for all ranks, and unwinds if a failure comes first. In a job with
// spares, MPI stays up until the program has ended, so that its last code is protected too.
void job_finalize(void);
// Waits for all ranks to end the program. If `may_unwind`, a failure does that.
void job_finish(bool may_unwind);
// The end of a serial program, which stands for its MPI_Finalize.
void job_end_serial(void);
// All ranks leave in the middle of the loop. Returns false if a process has died before.
bool job_leave(void);
// Stops MPI, once.
void job_stop(void);
// At the end of the job, for a process that has no rank.
__attribute__((noreturn)) void job_end_spare(void);

#endif
