// What files were before the program changed them. The log is a file itself, so that a replacement
// can undo what the lost rank did. Each note comes before the change, and is safe in any thread.
#ifndef RESIL_FILES_UNDO_H
#define RESIL_FILES_UNDO_H

#include "files/undo_log.h"

#include <stdatomic.h>

struct unconcluded;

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

bool undo_is_active(void);

// What has been noted need not be noted again while this number stays the same. It is never 0.
extern _Atomic uint64_t undo_generation;

// These two follow links. `size` may be UINT64_MAX, or 0 before a file is made or appended to.
// The first returns the offset from which bytes can be written with no further note.
uint64_t undo_note_bytes(const char *path, uint64_t offset, uint64_t size);
// Its mode, owner and times.
void undo_note_status(const char *path, bool follows);

void undo_note_creation(const char *path);
void undo_note_removal(const char *path);
void undo_note_rename(const char *from, const char *to);
void undo_note_exchange(const char *path, const char *other);
void undo_note_attribute(const char *path, bool follows, const char *name);
// Before open(2) with these flags. Returns whether that would create the file.
bool undo_note_open(const char *path, int flags);
// Afterwards, for a file that has been created. `was_noted` is what undo_note_open has returned.
void undo_note_new_file(const char *path, const struct stat *status, bool was_noted);

// One of these comes after each note of this thread. The first follows the change, and claims the
// file as it is then; errno stays.
void undo_conclude(void);
// The same, and returns the file's claims for the writes to come. They are good in this generation.
struct claims undo_conclude_open(void);
// Comes before a write, which the caller puts into the claims itself.
struct claims undo_take_claims(void);
// The file may go on changing unseen, as a mapped one does.
void undo_leave_open(void);
// Adds the change to a list, for when it is known to have been made.
struct unconcluded *undo_postpone(struct unconcluded *earlier);
void undo_conclude_postponed(struct unconcluded *changes);

// Claims a file as it is in the lasting log, with no change to come.
struct claims undo_claim(const char *path);

// Stops taking notes, and finds those from `epoch` on.
struct undo_log *undo_load(enum undo_level level, const char *log, uint64_t epoch,
                           enum log_state *state);

// These are for the lasting log. No resume will go back further than `oldest`.
void undo_trim(uint64_t oldest);
// Appends the paths that have been noted since undo_begin, each with its null.
void undo_list_changed(struct buffer *paths);

// A further log, in memory, for all that one child process changes.
struct undo_keeper;

struct undo_keeper *undo_keeper_create(void);
void undo_keeper_free(struct undo_keeper *keeper);
// This thread's notes go there too, until it names another or null.
void undo_keeper_select(struct undo_keeper *keeper);
bool undo_keeper_has_file(struct undo_keeper *keeper, const struct stat *file);
// Whether someone else has since changed one of its files.
bool undo_keeper_shares_files(const struct undo_keeper *keeper);
void undo_keeper_save(const struct undo_keeper *keeper, struct buffer *image);
// Undoes what undo_keeper_save has appended, after its size.
void undo_keeper_take_back(struct reader notes);

#endif
