// Starts a job from the newest good checkpoint in files. Every rank then goes the way of a
// replacement: it replays its set-up, and takes on its image at the head of the loop.
#ifndef RESIL_RECOVERY_RESUME_H
#define RESIL_RECOVERY_RESUME_H

#include <stdbool.h>

// All ranks take part, once the directory is open. Takes the program's files back, and returns
// whether the caches now hold a checkpoint, as epoch 1. Ends the job if that one does not fit.
bool resume_load(void);
// Sets newer checkpoints aside and takes the program's files back, unless resume_load has. All
// ranks take part.
void resume_commit(void);
bool resume_is_pending(void);
// Where the checkpoint came from, as events name it.
const char *resume_tier(void);

#endif
