// Tells a program's own crash from a failure: it comes back at the same iteration.
#ifndef RESIL_RECOVERY_CRASHES_H
#define RESIL_RECOVERY_CRASHES_H

// Call it after MPI has installed its handlers, which still run.
void crashes_watch(void);

// The signal, if the last process of that rank has crashed; else 0.
int crashes_signal_of(int rank);
// Forgets that signal, but not where the crash was.
void crashes_note_replacement(void);

#endif
