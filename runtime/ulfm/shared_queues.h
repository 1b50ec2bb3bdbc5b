// Keeps a death from breaking Open MPI's shared-memory transport for the survivors.
//
// Each process there has a queue of incoming fragments. A sender appends in two steps, and if it
// dies between them, the receiver never gets another message or spins for ever. So senders here
// push on a stack, which takes one atomic step, and the receiver moves that to its queue by itself.
#ifndef RESIL_ULFM_SHARED_QUEUES_H
#define RESIL_ULFM_SHARED_QUEUES_H

#if RESIL_HAS_ULFM

// Call it once MPI has started. It does nothing unless it finds Open MPI as it expects.
void shared_queues_protect(void);

#else

static inline void shared_queues_protect(void) {}

#endif

#endif
