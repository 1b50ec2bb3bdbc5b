// This process's access to the file that options/record.h describes. Safe in a signal handler and
// in any thread.
#ifndef RESIL_RECOVER_RECORD_H
#define RESIL_RECOVER_RECORD_H

#include "options/record.h"

void record_locate(void);
// Whether `resil run` watches over the job.
bool record_is_watched(void);
// The start of a name for the job's own files, where every node can reach them.
const char *record_shared_prefix(void);

// Makes or removes the link by which commands find the job from its --dir.
void record_link(const char *directory, bool is_wanted);

// The suffix names the roster or the orders. What cannot be read is zero.
void record_read_beside(const char *suffix, size_t offset, void *bytes, size_t size);
void record_write_beside(const char *suffix, size_t offset, const void *bytes, size_t size);

static inline void record_read(size_t offset, void *bytes, size_t size) {
    record_read_beside("", offset, bytes, size);
}

static inline void record_write(size_t offset, const void *bytes, size_t size) {
    record_write_beside("", offset, bytes, size);
}

// For rank 0 alone.
void record_add_totals(struct totals more);

uint64_t record_read_number(size_t offset);
#define RECORD_GET(field) record_read_number(offsetof(struct record_header, field))
#define RECORD_SET(field, value)                                                                   \
    record_write(offsetof(struct record_header, field), &(uint64_t){value}, sizeof(uint64_t))

#endif
