// What Open MPI 5 needs in order to outlive a kill.
#ifndef RESIL_RECOVER_CURES_H
#define RESIL_RECOVER_CURES_H

// Call it before MPI starts. The user's own settings win.
void cures_apply(void);

#endif
