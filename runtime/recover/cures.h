// What Open MPI 5 needs in order to outlive a kill.
#ifndef RESIL_RECOVER_CURES_H
#define RESIL_RECOVER_CURES_H

#if RESIL_HAS_ULFM

// Call it before MPI starts. The user's own settings win.
void cures_apply(void);

// Call it once MPI has started, and has had its say about the transport.
void cures_drop_false_warnings(void);

#else

static inline void cures_apply(void) {}
static inline void cures_drop_false_warnings(void) {}

#endif

#endif
