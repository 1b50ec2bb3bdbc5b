// Removes the cache if the server dies.
#ifndef RESIL_STAGER_CACHE_CLEANER_H
#define RESIL_STAGER_CACHE_CLEANER_H

// Returns in a child, which is to be the server. The caller stays behind to clean up.
void cache_cleaner_fork(void);
// The server does this itself at the end of the job, and then exits with status 0.
void cache_cleaner_remove(void);

#endif
