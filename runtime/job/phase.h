// The step of the recovery protocol that this process is in.
//
//   LIVE --failure, repair--> UNWINDING --a head on the checkpoint's route, or main--> REPLAYING
//   WAITING --repair gives it a rank--> UNWINDING --> REPLAYING --the checkpoint's head--> LIVE
//
// A spare, and a job that resumes from files, are REPLAYING until MPI has started. With no
// checkpoint yet, every process goes from UNWINDING to LIVE at the start of main. So does a
// survivor that is already in the checkpoint's loop, at its head.
#ifndef RESIL_JOB_PHASE_H
#define RESIL_JOB_PHASE_H

enum phase {
    PHASE_LIVE,
    PHASE_WAITING,   // a spare, asleep in MPI_Init
    PHASE_UNWINDING, // MPI calls do nothing
    PHASE_REPLAYING, // MPI calls are answered from the set-up log, and output is dropped
    PHASES
};

// For phase_now alone, which every MPI call asks.
extern enum phase phase_current;

static inline enum phase phase_now(void) {
    return phase_current;
}

// Ends the job if the protocol has no such step.
void phase_enter(enum phase next);
// The step to REPLAYING from LIVE, which only a process that has not started MPI may take.
void phase_hold_back(void);

#endif
