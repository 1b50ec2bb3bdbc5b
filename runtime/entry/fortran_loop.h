// Fortran has no clean-up, so its loops stay open when a failure unwinds their procedures.
#ifndef RESIL_ENTRY_FORTRAN_LOOP_H
#define RESIL_ENTRY_FORTRAN_LOOP_H

// Where the failure is caught: closes those that were opened deeper in the stack than `frame`.
void fortran_loops_close_below(const void *frame);

#endif
