// Takes the requests of this host's processes. An answer only tells one to look at the index again.
#ifndef RESIL_STAGER_LOCAL_H
#define RESIL_STAGER_LOCAL_H

#include "stager/server.h"

// Returns the socket on which they call, or a negative number if another server has it.
int local_claim_socket(void);
void local_serve(int listener);
// For a server that could not start: turns callers away for a few seconds. Only the first is given
// the reason, which may be NULL.
void local_refuse(int listener, const char *reason);

bool local_is_valid(const struct request *request, size_t size);

void local_wake(enum subject subject, const char *path);
// Sets the index by it, and answers those who waited for it.
void local_take_state(const struct state *state);

#endif
