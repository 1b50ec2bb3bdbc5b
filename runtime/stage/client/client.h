// A process's side of staging. Nothing here allocates, locks or keeps a descriptor, so it is safe
// after `vfork` and in any thread. It makes system calls itself, past every interposed function.
#ifndef RESIL_STAGE_CLIENT_H
#define RESIL_STAGE_CLIENT_H

#include "stage/index.h"

// NULL if this host has none.
struct index *client_index(void);
bool client_is_on(void);
// Whether the cache may answer now. Renews the lease if need be.
bool client_may_read(void);

// Asks the server if the index lacks it. NULL if it still does.
const struct entry *client_fetch(enum subject subject, const char *path);
// Returns when no host serves `path` any more.
void client_await_leave_to_write(const char *path);

// Returns the length of the answer, or -1.
long client_ask(const struct sockaddr_un *server, uint32_t kind, const char *path, char *answer,
                size_t size);

void client_name_copy(const char *path, char copy[COPY_PATH_SIZE]);
// The tail of a copy's path, which is the original's. Any other path is returned as it is.
const char *client_original_of(const char *path);

#endif
