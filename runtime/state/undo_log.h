// A file of notes, each of which can take one change of the program's files back.
#ifndef RESIL_STATE_UNDO_LOG_H
#define RESIL_STATE_UNDO_LOG_H

#include "base/buffer.h"

#include <limits.h>
#include <sys/types.h>

enum note_kind { WAS_ABSENT = 1, WAS_FILE, WAS_DIRECTORY, WAS_LINK, WAS_RENAMED };

// The path follows, and then the data: bytes of the file, a link's target or the new name. This
// part is written last, so a note that a death has cut short has kind 0.
struct note {
    uint32_t kind;
    uint32_t mode;
    uint64_t epoch; // the checkpoint that the change follows
    int64_t time;   // after the data was read, so the earliest note of a byte has its old value
    uint64_t file_size;
    uint64_t offset; // of the data in the file
    uint64_t path_size;
    uint64_t data_size;
    uint64_t contents_checksum;
    uint64_t checksum; // of the above
};

struct undo_log {
    char path[PATH_MAX + 64];
    bool is_open;
    bool is_durable;
    int fd;
    off_t size;
    struct buffer places; // of the loaded notes, as off_t
};

// Closes the file that it had. The new one is opened, or made, when it is needed.
void undo_log_use(struct undo_log *log, const char *path);

// The data is `text`, or else read from the file. Returns false, with errno, if there is no room.
bool undo_log_append(struct undo_log *log, struct note note, const char *path, const char *text);

// Finds the notes from checkpoint `epoch` on. Warns of damage, and leaves out what it touches.
void undo_log_load(struct undo_log *log, uint64_t epoch);
// Notes their files as changed by this rank.
void undo_log_touch_all(const struct undo_log *log);
// When the newest of those was taken; 0 if none is left.
int64_t undo_log_newest(const struct undo_log *log);
// Undoes that change and drops its note. Ends the job if the file cannot be restored.
void undo_log_apply_newest(struct undo_log *log);

// Gives back the room of the notes before checkpoint `epoch`, once they are the larger part.
void undo_log_trim(struct undo_log *log, uint64_t epoch);

#endif
