// This process's place in the job, and the step of the recovery protocol that it is in.
#ifndef RESIL_RECOVER_JOB_H
#define RESIL_RECOVER_JOB_H

#include "options/options.h"
#include "resil_abi.h"
#include "store/shelf.h"

#include <mpi.h>

//   LIVE --failure, repair--> UNWINDING --a head on the checkpoint's route, or main--> REPLAYING
//   WAITING --repair gives it a rank--> REPLAYING --the checkpoint's own head--> LIVE
// A survivor that is already in the checkpoint's loop goes from UNWINDING straight to LIVE.
enum phase {
    PHASE_LIVE,
    PHASE_WAITING,   // a spare, asleep in MPI_Init
    PHASE_UNWINDING, // MPI calls do nothing
    PHASE_REPLAYING, // MPI calls are answered from the set-up log, and output is dropped
};

enum { NO_RANK = -1 };

struct job {
    struct options options;
    enum phase phase;
    bool started;  // MPI is up
    bool finished; // every rank has entered MPI_Finalize
    bool has_units;
    bool has_loops;
    int loop_sites; // regions too

    double start_time; // all processes start together, so a replacement goes on with the clock
    int rank;
    int size;
    int spares;
    MPI_Comm everyone; // ranks and spares
    MPI_Comm ranks;
    // Ranks may leave a loop at different times, so each series of collectives has its own.
    MPI_Comm meetings;
    MPI_Comm plans;

    uint64_t epoch; // of the last checkpoint
    struct shelf own;
    struct shelf held;   // for the rank before this one
    bool is_replacement; // and has not yet resumed
};

extern struct job job;

static inline bool job_is_protected(void) {
    return job.loop_sites > 0;
}

// Reads the settings, once. A bad one is reported by job_start, which can end the whole job.
void job_configure(void);
// Starts MPI. A spare returns only to take over a rank.
void job_start(int *argc, char ***argv, int thread_level);
// Waits for all ranks and stops MPI. Unwinds if a failure comes first.
void job_finish(void);

#endif
