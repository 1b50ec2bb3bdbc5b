// Passes entries and copies down the tree of servers, to those that want them.
#ifndef RESIL_STAGER_TREE_H
#define RESIL_STAGER_TREE_H

#include "stager/server.h"

// The link is a child's from now on.
void tree_adopt(struct link *link);

// Fetches the entry unless that is under way. `asker` is a child's link, or NULL for this host.
void tree_want(struct link *asker, enum subject subject, const char *path);
// After the cache has been given an entry for the key, whether or not it had room.
void tree_spread(enum subject subject, const char *path);
// After a new parent has been found.
void tree_want_again(void);

void tree_send_request(struct link *link, enum message_kind kind, enum subject subject,
                       const char *path);

#endif
