// Which directories all hosts share.
#ifndef RESIL_STAGER_SHARED_DIRS_H
#define RESIL_STAGER_SHARED_DIRS_H

#include "common/bytes.h"
#include "options/options.h"

// Returns the value of SUBJECT_ZONES, or nothing if no directory is shared. Ends the program if the
// user has named a path that cannot serve.
struct bytes shared_dirs_list(const struct stage_options *options);

#endif
