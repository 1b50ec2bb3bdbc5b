// Checkpoints of format 1 have a list of open files in the place of the section "files".
#ifndef RESIL_FILES_FORMAT_1_H
#define RESIL_FILES_FORMAT_1_H

#include "base/buffer.h"

// Turns the list into such a section, and restores that.
void format_1_restore_files(struct reader saved, bool replaying);

#endif
