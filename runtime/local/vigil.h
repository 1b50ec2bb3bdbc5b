// The time from a local repair until the ranks that have gone back have caught up. The survivors
// run none of the program meanwhile, so nothing comes of a replay that later turns out to differ.
#ifndef RESIL_LOCAL_VIGIL_H
#define RESIL_LOCAL_VIGIL_H

#include <mpi.h>
#include <stdbool.h>

// From now on, a survivor sleeps for most of the time that it waits in MPI.
void vigil_doze(void);
// A send from the log. Those that complete keep the survivor awake.
void vigil_add_send(MPI_Request request);

// Until it has done its part, a rank that waits for `seconds` with no step gives the replay up.
void vigil_watch(double seconds);
void vigil_note_step(void);
void vigil_stop_watching(void);

// This rank has done its part. It may be said more than once.
void vigil_report(void);
// Waits until all have. Returns false if a process has died, or has given up.
bool vigil_await(void);

// Before a repair.
void vigil_end(void);

#endif
