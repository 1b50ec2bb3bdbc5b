// This process's access to the record that options/record.h describes. Safe in a signal handler and
// in any thread.
#ifndef RESIL_JOB_RECORD_H
#define RESIL_JOB_RECORD_H

#include "options/record.h"

void record_locate(void);
// Whether `resil run` watches over the job.
bool record_is_watched(void);
// The start of a name for the job's own files, where every node can reach them.
const char *record_shared_prefix(void);

// Makes or removes the link by which commands find the job from its --dir.
void record_link(const char *directory, bool is_wanted);
bool record_is_link(const char *path);

// As the functions of options/record.h take it.
const char *record_prefix(void);
// This host's file of that name.
int record_open_own(const char *name, int flags);

// These take a whole file, or a field of the header. What cannot be read is zero.
void record_read_file(const char *name, uint64_t number, void *bytes, size_t size);
void record_write_file(const char *name, uint64_t number, const void *bytes, size_t size);
void record_read(size_t offset, void *bytes, size_t size);
void record_write(size_t offset, const void *bytes, size_t size);

// For rank 0 alone.
void record_add_totals(struct totals more);
#define RECORD_PROTECTION(field, pointer)                                                          \
    record_write(offsetof(struct record_header, protection.field), pointer,                        \
                 sizeof((struct protection *)0)->field)

uint64_t record_read_number(size_t offset);
#define RECORD_GET(field) record_read_number(offsetof(struct record_header, field))
#define RECORD_SET(field, value)                                                                   \
    record_write(offsetof(struct record_header, field), &(uint64_t){value}, sizeof(uint64_t))

// The log by which a rank's files go back to the checkpoint in memory. Not for signal handlers.
const char *record_undo_log(int rank);
void record_remove_undo_log(int rank);

#endif
