// Removes the cache if the server dies.
#ifndef RESIL_STAGER_KEEPER_H
#define RESIL_STAGER_KEEPER_H

// Returns in a child, which is to be the server. The caller stays behind as its keeper.
void keeper_fork(void);
// The server does this itself at the end of the job, and then exits with status 0.
void keeper_remove_cache(void);

#endif
