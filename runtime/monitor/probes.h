// Counts and times the program's loops for `resil suggest`. Generated code calls resil_probe before
// each loop that may reach MPI, and at the start of each of its iterations.
#ifndef RESIL_MONITOR_PROBES_H
#define RESIL_MONITOR_PROBES_H

void probes_start(void);
void probes_finish(void);

#endif
