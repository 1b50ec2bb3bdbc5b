// Takes the job's files back to a checkpoint. Each rank has an undo log on disk, which outlives it.
#ifndef RESIL_CHECKPOINT_FILES_FILE_ROLLBACK_H
#define RESIL_CHECKPOINT_FILES_FILE_ROLLBACK_H

#include "base/buffer.h"

// For the originals of the files that set-up has read: in --dir, or else until the job ends.
void file_rollback_choose_folder(void);
void file_rollback_remove_folder(void);

// Starts the log for what follows the checkpoint caches.epoch, if a spare is left to need it. The
// lasting log goes on, under the latest checkpoint in files if that `is_new`.
void file_rollback_begin_epoch(bool is_new);
// The same for a checkpoint that is still being sent: the way back to the one before stays open.
void file_rollback_extend_epoch(void);

// All ranks take part, once none writes any more. Returns false if a process has died.
bool file_rollback_files(void);
// Takes part in that, on a rank that keeps its own.
bool file_rollback_files_of_others(void);
// On a replacement: notes which files that would change.
void file_rollback_touch_changed_files(void);
// For a resume, in two steps. The first ends the job, with nothing changed, if the files cannot go
// back to that checkpoint. `image` is empty if the job starts over.
bool file_rollback_check_lasting_files(uint64_t number, bool needs_log, struct reader image,
                                       bool is_before_replay);
bool file_rollback_lasting_files(void);

#endif
