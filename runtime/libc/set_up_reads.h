// Lets a replay read what the first set-up has read. The first bytes of each file go into the
// set-up log, and the rest is read again from the file or its kept original.
#ifndef RESIL_LIBC_SET_UP_READS_H
#define RESIL_LIBC_SET_UP_READS_H

#include "libc/file_calls.h"

// Whether reads of it must go through set_up_read.
bool set_up_reads_concern(const struct opening *opening);
ssize_t set_up_read(int fd, struct opening *opening, void *bytes, size_t size, off_t offset);

// Before a call that depends on the file's size: gives a stand-in the size that the file had.
void set_up_reads_match_size(int fd, const struct opening *opening);

// Before a part of the file is mapped. Returns the descriptor to map privately in the place of
// `fd`, or -1 to map `fd` itself.
int set_up_reads_map(int fd, struct opening *opening, off_t offset, size_t size);

#endif
