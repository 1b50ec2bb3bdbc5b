// Puts the pieces of one stream together into lines, and drops those that a recovery repeats. It
// numbers each rank's lines by the markers of options/markers.h, and passes each number once,
// from whichever process comes to it first. It does no I/O and reads no clock.
#ifndef RESIL_CLI_FILTER_H
#define RESIL_CLI_FILTER_H

#include "cli/tags.h"
#include "common/bytes.h"

#include <stdbool.h>

// How long a process's lines are held for a mark that is still on its way from another.
enum { FILTER_PATIENCE_SECONDS = 2 };

struct filter;

// Lines that pass are appended to `passed`. With no token, all of them do. Both must outlive the
// filter.
struct filter *filter_create(int ranks, int spares, const char *token, struct bytes *passed);

void filter_take(struct filter *filter, struct piece piece, double now);

// Whether lines are held, which filter_expire passes once their time is up.
bool filter_is_waiting(const struct filter *filter);
void filter_expire(struct filter *filter, double now);

// The processes have all ended, and new ones take their numbers.
void filter_relaunch(struct filter *filter, int spares);

// Passes held and unfinished lines, and frees the filter.
void filter_finish(struct filter *filter);

#endif
