// The start and the end of MPI as the program sees them, and its clock and memory.
#ifndef RESIL_LIFECYCLE_SESSION_H
#define RESIL_LIFECYCLE_SESSION_H

// Makes "MPI_Init has been called" part of the state, since main may run again.
void session_start(void);

#endif
