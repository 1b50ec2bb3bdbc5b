// A file that was removed while it was open comes back as a copy of one rank's own. That is wrong
// if another rank has it open too, and one of them writes it.
#ifndef RESIL_CHECKPOINT_FILES_REMOVED_FILES_H
#define RESIL_CHECKPOINT_FILES_REMOVED_FILES_H

#include "base/report.h"

bool removed_files_exist(void);
// All ranks take part, and all learn whether some share one. Returns false if a process has died.
bool removed_files_compare(struct problem *problem, bool *are_shared);

#endif
