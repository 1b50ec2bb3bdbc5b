// What a rank has itself made of a file since a checkpoint, so that others' changes can be told
// from the job's. A claim lies in a mapped page of the undo log: it is kept up with no system call,
// and outlives the process.
#ifndef RESIL_FILES_CLAIMS_H
#define RESIL_FILES_CLAIMS_H

#include "files/digest.h"

#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/types.h>

// Past this many bytes, what is appended is only counted.
enum { CLAIM_DIGEST_LIMIT = 16 << 20 };

// Checkpoint directories hold this layout. Times are nanoseconds since 1970.
struct claim {
    uint64_t inode;        // 0 if nothing has the name
    int64_t before, after; // the moment at which the file had `base` bytes lies between them
    int64_t last;          // when the latest change had been made
    uint64_t base;
    uint64_t sample; // of those bytes
    _Atomic uint64_t appended;
    _Atomic uint64_t under_way; // bytes of writes that have begun and not ended
    struct digest digest;       // of what was appended
    atomic_int changes_under_way;
    uint8_t has_replaced; // the job has made, cut or renamed the file, so earlier claims are void
    uint8_t has_overwritten; // so its size and digest say nothing
    uint8_t was_created;
    uint8_t is_read_too;
    uint8_t has_own_position; // so others' bytes at the end would be overwritten or read
};

// Of one file, in the recent and the lasting log. Either may be null.
struct claims {
    struct claim *of[2];
};

int64_t claims_time(void);

// `status` is null if nothing has the name, and was taken after the time `before`.
void claim_describe(struct claim *claim, const char *path, const struct stat *status,
                    int64_t before);

// `flags` are open's.
void claims_describe_opening(struct claims claims, int flags);

// The offset of a write that goes on where the file ends.
enum { AT_END = -1 };

void claims_begin_write(struct claims claims, off_t offset, size_t size);
// `bytes` may be null.
void claims_end_write(struct claims claims, const void *bytes, size_t size, ssize_t written);

#endif
