// A file of notes, each of which can take one change of the program's files back.
#ifndef RESIL_FILES_UNDO_LOG_H
#define RESIL_FILES_UNDO_LOG_H

#include "base/buffer.h"

#include <limits.h>
#include <sys/stat.h>
#include <sys/types.h>

enum note_kind {
    WAS_ABSENT = 1,
    WAS_FILE, // with this size, and these bytes at `offset`
    WAS_DIRECTORY,
    WAS_LINK,
    WAS_RENAMED,
    WAS_REMOVED,   // a file with these bytes; whatever has its name now is another
    WAS_HARD_LINK, // of the file that the data names
    WAS_NODE,      // a FIFO, or the device `offset`
    WAS_EXCHANGED, // with the entry that the data names, whose inode is `offset`
    WAS_STATUS,
    WAS_ATTRIBUTE, // the data is its name, and its value if `offset` is 1
};

// The path follows, and then the data. This part is written last, so a note that a death has cut
// short has kind 0.
struct note {
    uint32_t kind;
    uint32_t mode;
    uint64_t epoch; // the checkpoint that the change follows
    int64_t time;   // after the data was read, so the earliest note of a byte has its old value
    uint64_t file_size;
    uint64_t offset;
    uint64_t path_size; // with the struct old_status after its null, which format 1 lacks
    uint64_t data_size;
    uint64_t contents_checksum;
    uint64_t checksum; // of the above
};

struct old_status {
    uint64_t inode;
    struct timespec times[2]; // of access and of modification
    uint32_t owner, group;
};

// A note as it is read back.
struct loaded_note {
    struct note note;
    char *path;
    struct old_status status; // zero if it has none
    int fd;
    off_t data_at;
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

// `status` may be null. If `data` is empty, the note's data is read from the file. Returns false,
// with errno, if there is no room.
bool undo_log_append(struct undo_log *log, struct note note, const char *path,
                     const struct stat *status, struct reader data);

// The time of notes. Hosts' clocks differ, so it is moved on to any later one that is heard of.
int64_t undo_log_time(void);
void undo_log_hear_time(int64_t time);

// Finds the notes from checkpoint `epoch` on. Returns false if one is damaged.
bool undo_log_load(struct undo_log *log, uint64_t epoch);
// Reads one of those. The caller frees its path.
bool undo_log_read(const struct undo_log *log, off_t place, struct loaded_note *loaded);
// When the newest of them was taken; 0 if none is left.
int64_t undo_log_newest(const struct undo_log *log);
// Undoes that change and drops its note. Ends the job if the file cannot be restored.
void undo_log_apply_newest(struct undo_log *log);
void undo_log_drop_newest(struct undo_log *log);

// Gives back the room of the notes before checkpoint `epoch`, once they are the larger part.
void undo_log_trim(struct undo_log *log, uint64_t epoch);

#endif
