// Tells the ranks, through the record, up to which checkpoint in files their standard output has
// been written out. They commit none before that, so a resume loses no line even if `resil run` is
// killed. The lines that were unfinished at a checkpoint are kept in --dir.
#ifndef RESIL_CLI_DELIVERY_H
#define RESIL_CLI_DELIVERY_H

#include "cli/filter.h"

struct delivery {
    const char *record;
    struct filter *filter;
    char *unfinished_path; // NULL without --dir
    uint64_t undelivered;  // as the record has it
    bool has_confirmed;
    bool has_warned;
    double idle_seconds;
    uint64_t overdue; // the checkpoint that was awaited in vain when the record was last read
};

// `directory` may be NULL. The record's path and the filter must outlive the delivery.
struct delivery delivery_create(const char *record, const char *directory, struct filter *filter);
// Before each launch.
void delivery_open(struct delivery *delivery);
// All that the filter has passed is written. `idle_seconds` were spent waiting for more input.
void delivery_confirm(struct delivery *delivery, double idle_seconds);
// The unfinished lines have been written too.
void delivery_finish(struct delivery *delivery);

#endif
