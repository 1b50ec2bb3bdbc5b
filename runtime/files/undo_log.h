// A file of notes, each of which can take one change of the program's files back.
#ifndef RESIL_FILES_UNDO_LOG_H
#define RESIL_FILES_UNDO_LOG_H

#include "base/buffer.h"
#include "files/claims.h"

#include <limits.h>
#include <sys/stat.h>
#include <sys/types.h>

// In the directory of checkpoints, each rank has a log that lasts.
#define UNDO_FOLDER "resil-undo"
#define UNDO_PREFIX "rank-"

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
    // These undo nothing. Their data changes in place, and lies at the next multiple of 8.
    IS_HEADING,
    IS_CLAIM,
};

// The first note of a log, except in format 1.
struct log_heading {
    uint64_t size;        // of the log, at least
    uint64_t usable_from; // it lacks notes that earlier checkpoints need
    int64_t undone_at;    // when it was last applied
    uint64_t is_undoing;
    uint64_t node;  // that has last written it
    uint64_t inode; // its own, unless it has been copied
    int64_t created_at;
    uint64_t checksum;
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
    bool has_heading;
    bool is_appending;
    struct log_heading heading;
    struct buffer places, claims; // of the loaded notes, as off_t
    off_t first_loaded;
    struct buffer windows; // its parts that are mapped
};

// Closes the file that it had. The new one is opened, or made, when it is needed.
void undo_log_use(struct undo_log *log, const char *path);

// Makes the log if there is none, for the checkpoints from `epoch` on.
bool undo_log_create(struct undo_log *log, uint64_t epoch);
// A change has gone without its note, so no checkpoint before `epoch` may be used. If the log
// cannot say so itself, a file beside its directory or in the home does. Returns false if all of
// that fails.
bool undo_log_give_up_before(struct undo_log *log, uint64_t epoch);

// Returns a new claim, all zeros, or null. It stays in place until the log is trimmed or closed,
// and can be written after that too.
struct claim *undo_log_add_claim(struct undo_log *log, uint64_t epoch, const char *path);

// `status` may be null. If `data` is empty, the note's data is read from the file. Returns false,
// with errno, if there is no room.
bool undo_log_append(struct undo_log *log, struct note note, const char *path,
                     const struct stat *status, struct reader data);

// The time of notes. Hosts' clocks differ, so it is moved on to any later one that is heard of.
int64_t undo_log_time(void);
void undo_log_hear_time(int64_t time);

enum log_state { LOG_SOUND, LOG_MISSING, LOG_DAMAGED, LOG_INCOMPLETE };

// Finds the notes from checkpoint `epoch` on, and changes nothing.
enum log_state undo_log_load(struct undo_log *log, uint64_t epoch);
// Reads one of those. The caller frees its path.
bool undo_log_read(const struct undo_log *log, off_t place, struct loaded_note *loaded);
bool undo_log_read_claim(const struct loaded_note *loaded, struct claim *claim);
// When the newest of them was taken; 0 if none is left.
int64_t undo_log_newest(const struct undo_log *log);
// Undoes that change, unless `spares` says so of its path, and drops its note. Ends the job if the
// file cannot be restored. `spares` may be null.
void undo_log_apply_newest(struct undo_log *log, bool (*spares)(const char *path));
void undo_log_drop_newest(struct undo_log *log);
// Before the first of those, and after the last. The second drops the loaded claims too if no note
// is left.
void undo_log_begin_undoing(struct undo_log *log);
void undo_log_end_undoing(struct undo_log *log);

// Gives back the room of the notes before checkpoint `epoch`, once they are the larger part.
// Returns whether it has.
bool undo_log_trim(struct undo_log *log, uint64_t epoch);

#endif
