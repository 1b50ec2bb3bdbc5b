// Finds out whether every rank has exited with status 0. That is known only after the program's
// exit handlers and destructors, when MPI has stopped, so the ranks are counted in --dir.
#ifndef RESIL_CHECKPOINT_FILES_EXITS_H
#define RESIL_CHECKPOINT_FILES_EXITS_H

// For rank 0, when a launch begins. It leaves the undo folder, where the count is kept, in place.
void exits_forget(void);
// The last act of a rank whose status is 0. The last of them marks the job as finished.
void exits_count_success(void);

#endif
