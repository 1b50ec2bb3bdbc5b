// A shared mapping shows what others write into its file, with no call that a replay could answer.
// So at each logged call of set-up, the log also gets what has changed in the small ones.
#ifndef RESIL_FILES_MAPPED_CHANGES_H
#define RESIL_FILES_MAPPED_CHANGES_H

#include <stdint.h>

// For a call that has been made and is logged under that signature, or is answered from the log.
void mapped_changes_pass(uint64_t signature);

#endif
