// Ends a job that can recover when it calls a function of the C library that Resil cannot undo or
// does not know.
#ifndef RESIL_LIBC_REFUSALS_H
#define RESIL_LIBC_REFUSALS_H

// Call it once the settings are read.
void refusals_start(void);

#endif
