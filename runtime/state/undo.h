// What files were before the program changed them. The log is a file itself, so that a replacement
// can undo what the lost rank did. Each note comes before the change, and is safe in any thread.
#ifndef RESIL_STATE_UNDO_H
#define RESIL_STATE_UNDO_H

#include <stdbool.h>
#include <stdint.h>

// Forgets all earlier changes. The file `log` is made at the first note.
void undo_begin(const char *log, uint64_t epoch, bool takes_notes);

// Whether the file exists, and how long it is: enough before it is created or appended to.
void undo_note_size(const char *path);
// That, and what a part of it holds.
void undo_note_bytes(const char *path, uint64_t offset, uint64_t size);
// Before it is emptied, rewritten in unknown places or removed. It may be a directory or a link.
void undo_note_all(const char *path);
void undo_note_removal(const char *path);
void undo_note_rename(const char *from, const char *to);

// Stops taking notes, and reads those of `epoch` from the log.
void undo_load(const char *log, uint64_t epoch);
// When the newest note was taken; 0 if none is left.
int64_t undo_newest(void);
// Undoes that change and drops its note. Ends the job if the file cannot be restored.
void undo_apply_newest(void);

#endif
