// Takes one change of the program's files back.
#ifndef RESIL_FILES_UNDO_APPLY_H
#define RESIL_FILES_UNDO_APPLY_H

#include "files/undo_log.h"

// All later changes must be undone already. This one may have failed, may never have been made, or
// may have been undone before. Returns false, with errno, if the file cannot be restored.
bool undo_apply(const struct loaded_note *loaded);

#endif
