// The state of this process, in two parts that change nowhere else. Its life is how far the job has
// come:
//
//   BEFORE_MPI --> STARTING --> RUNNING <--> REPAIRING --> FINISHED --> CLOSED
//
// Its phase is what the program's code is doing:
//
//   LIVE --failure, repair--> UNWINDING --a head on the checkpoint's route, or main--> REPLAYING
//   WAITING --repair gives it a rank--> UNWINDING --> REPLAYING --the checkpoint's head--> LIVE
//
// A spare, and a job that resumes from files, are REPLAYING until MPI has started. With no
// checkpoint yet, every process goes from UNWINDING to LIVE at the start of main. So does a
// survivor that is already in the checkpoint's loop, at its head.
#ifndef RESIL_JOB_PHASE_H
#define RESIL_JOB_PHASE_H

#include <stdbool.h>

enum life {
    LIFE_BEFORE_MPI,
    LIFE_STARTING, // inside MPI's own MPI_Init
    LIFE_RUNNING,
    LIFE_REPAIRING,
    LIFE_FINISHED, // the ranks have agreed on the end, so no failure is repaired any more
    LIFE_CLOSED,   // MPI is stopping; a crash is now its own, and loses nothing
    LIVES
};

enum phase {
    PHASE_LIVE,
    PHASE_WAITING,   // a spare, asleep in MPI_Init
    PHASE_UNWINDING, // MPI calls do nothing
    PHASE_REPLAYING, // MPI calls are answered from the set-up log, and output is dropped
    PHASES
};

// For the functions below alone, which every MPI call and file call asks.
extern _Atomic enum life life_current;
extern enum phase phase_current;

static inline bool job_is_starting(void) {
    return life_current == LIFE_STARTING;
}

static inline bool job_has_started(void) {
    return life_current >= LIFE_RUNNING;
}

static inline bool job_is_repairing(void) {
    return life_current == LIFE_REPAIRING;
}

static inline bool job_has_finished(void) {
    return life_current >= LIFE_FINISHED;
}

static inline bool job_is_closed(void) {
    return life_current == LIFE_CLOSED;
}

static inline enum phase phase_now(void) {
    return phase_current;
}

// These end the job if the protocol has no such step.
void life_enter(enum life next);
void phase_enter(enum phase next);
// The step to REPLAYING from LIVE, which only a process that has not started MPI may take.
void phase_hold_back(void);

#endif
