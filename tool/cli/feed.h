// Gives each launch the same standard input, from its start. A terminal is left as it is.
#ifndef RESIL_CLI_FEED_H
#define RESIL_CLI_FEED_H

#include "common/process.h"

struct feed;

struct feed *feed_create(void);

// Before each launch: rewinds a file, or gives the stream to start the launcher with.
void feed_open(struct feed *feed, struct redirection *streams);
// Once the launcher has started.
void feed_start(struct feed *feed);
// Once it has ended.
void feed_stop(struct feed *feed);

void feed_free(struct feed *feed);

#endif
