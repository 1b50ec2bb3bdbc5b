// Tells the ranks, through the record, up to which checkpoint in files their standard output has
// been written out. They commit none before that, so a resume loses no line even if `resil run` is
// killed. The lines that were unfinished at a checkpoint are kept in --dir.
#ifndef RESIL_SUPERVISOR_OUTPUT_ACK_H
#define RESIL_SUPERVISOR_OUTPUT_ACK_H

#include "supervisor/filter.h"

struct output_ack {
    const char *record;
    struct filter *filter;
    char *unfinished_path; // NULL without --dir
    uint64_t undelivered;  // as the record has it
    bool has_confirmed;
    bool has_warned;
    double idle_seconds;
    uint64_t overdue; // the checkpoint that was awaited in vain when the record was last read
};

// `directory` may be NULL. The record's path and the filter must outlive the result.
struct output_ack output_ack_create(const char *record, const char *directory,
                                    struct filter *filter);
// Before each launch.
void output_ack_open(struct output_ack *ack);
// All that the filter has passed is written. `idle_seconds` were spent waiting for more input.
void output_ack_confirm(struct output_ack *ack, double idle_seconds);
// The unfinished lines have been written too.
void output_ack_finish(struct output_ack *ack);

#endif
