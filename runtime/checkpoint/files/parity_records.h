// Parity in a node's own directory. It takes the place of the copy of another rank's record.
#ifndef RESIL_CHECKPOINT_FILES_PARITY_RECORDS_H
#define RESIL_CHECKPOINT_FILES_PARITY_RECORDS_H

#include "checkpoint/files/fetching.h"
#include "store/cache.h"

// All ranks call it. The parts stay valid until the next call. Returns false if a process has died.
bool parity_record_make(const struct archive_record *own, const struct copy *held,
                        struct reader parts[ARCHIVE_PARTS]);

// All ranks call it, with the records that each has been able to fetch. Fills in the missing ones,
// and returns false if a group has lost too many.
bool parity_records_rebuild(struct fetched *own, const struct fetched *parity);

#endif
