// Tells whether the files that an undo log would take back still hold only what the job has
// written. Ranks share files, so each judges its own by the claims of all.
#ifndef RESIL_FILES_OWNERSHIP_H
#define RESIL_FILES_OWNERSHIP_H

#include "base/report.h"
#include "files/undo_log.h"

// Appends what the other ranks must know of a loaded log.
void ownership_describe(const struct undo_log *log, struct buffer *evidence);
// Whether such evidence shows that the job has changed the file.
bool ownership_has_changed(struct reader evidence, const char *path);

// Sets `problem` for the first file that someone else has changed, and changes nothing. The job was
// last known to be running at `last_alive`.
void ownership_check(const struct undo_log *log, struct reader evidence, int64_t last_alive,
                     struct problem *problem);
// After a check: copies to `folder` what the log would destroy of the files that could not be
// judged. Ends the job if that fails.
void ownership_keep_doubtful(const struct undo_log *log, const char *folder);
// After a check: whether the notes of that path are to be dropped, and the file left as it is.
bool ownership_spares(const char *path);

#endif
