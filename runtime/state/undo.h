// What files were before the program changed them. The log is a file itself, so that a replacement
// can undo what the lost rank did. Each note comes before the change, and is safe in any thread.
#ifndef RESIL_STATE_UNDO_H
#define RESIL_STATE_UNDO_H

#include "state/undo_log.h"

enum undo_level {
    UNDO_RECENT,  // back to the last checkpoint in memory
    UNDO_LASTING, // back to any checkpoint in files
    UNDO_LEVELS
};

// Notes the changes that follow checkpoint `epoch` in the file `log`, or with null, none. The
// recent log forgets all earlier ones.
void undo_begin(enum undo_level level, const char *log, uint64_t epoch);

// Goes on to the next epoch in the recent log, and forgets only those before the last.
void undo_extend(uint64_t epoch);

// Whether the file exists, and how long it is: enough before it is created or appended to.
void undo_note_size(const char *path);
// That, and what a part of it holds.
void undo_note_bytes(const char *path, uint64_t offset, uint64_t size);
// Before it is emptied, rewritten in unknown places or removed. It may be a directory or a link.
void undo_note_all(const char *path);
void undo_note_removal(const char *path);
void undo_note_rename(const char *from, const char *to);

// Stops taking notes, and finds those from `epoch` on.
struct undo_log *undo_load(enum undo_level level, const char *log, uint64_t epoch);

// These are for the lasting log. No resume will go back further than `oldest`.
void undo_trim(uint64_t oldest);
// Appends the paths that have been noted since undo_begin, each with its null.
void undo_list_changed(struct buffer *paths);

#endif
