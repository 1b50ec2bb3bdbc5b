// All that the program has open, as one section of the image: descriptors, streams, pipes, mapped
// files and child processes.
#ifndef RESIL_FILES_PROVIDER_H
#define RESIL_FILES_PROVIDER_H

#include "state/providers.h"

// The section is the last serial number, in 8 bytes, and then these, each after its length.
enum files_part {
    PART_PIPES,
    PART_DESCRIPTORS,
    PART_STREAMS,
    PART_MAPPINGS,
    PART_CHILDREN,
    PART_HOMES,
    FILES_PARTS
};

extern const struct provider files_provider;

// After a checkpoint, once the undo log has begun anew.
void files_begin_epoch(void);
// Notes that this rank uses the files that it can read.
void files_touch_all(void);
// Appends the paths of the files that are open for writing, each with its null.
void files_list_written(struct buffer *paths);

// A file that has lost its name while it was open. Other ranks may have it too.
struct removed_file {
    uint64_t identity;
    uint64_t is_written;
};

void files_list_removed(struct buffer *removed);

#endif
