// Ends a job in good order, and leaves the record by which `resil run` judges it.
#ifndef RESIL_LIFECYCLE_FINISH_H
#define RESIL_LIFECYCLE_FINISH_H

#include "checkpoint/participant.h"

// Call the first early, so that the program's own exit handlers run before Resil's, and the second
// when main begins.
void finish_watch_exit(void);
void finish_watch_status(void);

// These two wait for all ranks, and unwind if a failure comes first. In a job that can recover, MPI
// stays up after MPI_Finalize, so that the program's last code is protected too.
void finish_mpi(void);
void finish_main(int status);
// After the program's exit handlers and before the libraries'.
void finish_process(void);

// Ends the job after a checkpoint, when stopping.h asks for that.
extern const struct participant finish_participant;

#endif
