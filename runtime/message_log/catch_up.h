// The time from a local repair until the ranks that have gone back have caught up. The survivors
// run none of the program meanwhile, so nothing comes of a replay that later turns out to differ.
#ifndef RESIL_MESSAGE_LOG_CATCH_UP_H
#define RESIL_MESSAGE_LOG_CATCH_UP_H

#include <mpi.h>
#include <stdbool.h>

// From now on, a survivor sleeps for most of the time that it waits in MPI.
void catch_up_sleep(void);
// A send from the log. Those that complete keep the survivor awake.
void catch_up_add_send(MPI_Request request);

// Until it has done its part, a rank that waits for `seconds` with no step gives the replay up.
void catch_up_watch(double seconds);
void catch_up_note_step(void);
void catch_up_stop_watching(void);

// This rank has done its part. It may be said more than once.
void catch_up_report(void);
// Waits until all have. Returns false if a process has died, or has given up.
bool catch_up_await(void);

// Before a repair.
void catch_up_end(void);

#endif
