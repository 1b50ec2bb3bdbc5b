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

// What cannot be read is zero.
void record_read(size_t offset, void *bytes, size_t size);
void record_write(size_t offset, const void *bytes, size_t size);

uint64_t record_read_number(size_t offset);
#define RECORD_GET(field) record_read_number(offsetof(struct record_header, field))
#define RECORD_SET(field, value)                                                                   \
    record_write(offsetof(struct record_header, field), &(uint64_t){value}, sizeof(uint64_t))

#endif
