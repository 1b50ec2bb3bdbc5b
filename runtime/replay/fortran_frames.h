// The variables of the Fortran procedures that lead to a loop. Their code is not instrumented: the
// unwinder finds their frames, and tables from the debug information say what lies where.
#ifndef RESIL_REPLAY_FORTRAN_FRAMES_H
#define RESIL_REPLAY_FORTRAN_FRAMES_H

#include "resil_abi.h"

// Opens a frame for each such procedure on the stack, outside the code that `caller` returns to.
void fortran_frames_open(const struct resil_loop *loop, const void *caller);
void fortran_frames_close(const struct resil_loop *loop);

#endif
