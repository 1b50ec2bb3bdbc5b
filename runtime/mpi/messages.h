// Point-to-point calls.
#ifndef RESIL_MPI_MESSAGES_H
#define RESIL_MPI_MESSAGES_H

// Makes the buffer that the program attaches for MPI_Bsend part of the state.
void messages_start(void);

#endif
