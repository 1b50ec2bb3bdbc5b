// Puts the pieces of one stream together into lines, and drops those that a recovery repeats. The
// markers of options/markers.h say where in its rank's output a process stands, and
// supervisor/repeats.h which lines have been shown. It does no I/O and reads no clock.
#ifndef RESIL_SUPERVISOR_FILTER_H
#define RESIL_SUPERVISOR_FILTER_H

#include "common/bytes.h"
#include "supervisor/tags.h"

#include <stdbool.h>
#include <stdint.h>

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

// The first rank that has printed other lines in a repeated stretch, or a negative number.
int filter_differing_rank(const struct filter *filter);

// The first checkpoint in files whose mark has yet to come from some rank in this launch, or 0 if
// no rank is waited for. All whole lines before the earlier ones have passed.
uint64_t filter_first_unmarked(struct filter *filter);
// Ranks that have not marked this checkpoint are not waited for, until they mark another.
void filter_excuse_ranks_before(struct filter *filter, uint64_t number);

// Appends the lines that were unfinished at the latest checkpoints in files, in a form that a
// filter of a later run can inherit.
void filter_list_unfinished(const struct filter *filter, struct bytes *list);
void filter_inherit_unfinished(struct filter *filter, const struct bytes *list);

// The processes have all ended, and new ones take their numbers.
void filter_relaunch(struct filter *filter, int spares);

// Passes held and unfinished lines, and frees the filter.
void filter_finish(struct filter *filter);

#endif
