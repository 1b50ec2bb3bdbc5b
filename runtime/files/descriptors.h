// The descriptors that the program has open. Looking one up takes no lock, so any thread and any
// signal handler may do it.
#ifndef RESIL_FILES_DESCRIPTORS_H
#define RESIL_FILES_DESCRIPTORS_H

#include "files/claims.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

// Checkpoints hold these numbers.
enum opening_kind {
    OPENING_FILE,     // or a directory or a device
    OPENING_STANDARD, // what the launcher has given as standard input, output or error
    OPENING_PIPE,
    OPENING_UNSAVED, // a socket, say
};

// How far the set-up log has followed the reading of a file, since the last image was taken.
struct logged_reading {
    uint64_t bytes_logged;
    bool has_written;
    bool began_empty;
    bool is_from_log; // the last read, which then says nothing of the file as it is now
    bool has_original;
    int original; // in a replay, a descriptor of it
    off_t original_size;
};

// What one call of open makes, and duplicates share.
struct opening {
    enum opening_kind kind;
    atomic_int references;
    uint32_t serial;
    int flags;
    struct stat
        status; // when it was opened, without times; of a stand-in, its file's type and block size
    int origin; // 0, 1 or 2, for OPENING_STANDARD
    struct pipe *pipe;
    char *stands_for;    // the path of the file, if this is only a stand-in for it
    const char *hazard;  // why it must not be open at a checkpoint, or null
    bool holds_contents; // a stand-in for which the log has no answers
    bool has_stream;
    bool is_nameless; // from the start, so nothing outside can depend on it
    bool is_temporary;
    bool is_entropy;

    uint64_t key; // in the set-up log; 0 if reads are not logged
    struct logged_reading reading;

    bool has_looked_for_input;
    struct input *input;

    // In this undo_generation, writes from `free_from` on need no note.
    uint64_t generation;
    uint64_t free_from;
    struct claims claims;
    bool is_past_notes;   // its position is there
    off_t write_position; // while that holds
};

struct descriptor {
    struct opening *opening; // null if it is not the program's
    bool is_shown;           // the program knows its number
    bool is_of_system;
};

// Null for a descriptor that is not the program's.
struct opening *descriptors_find(int fd);
struct descriptor descriptors_get(int fd);
// No descriptor of the program is above it.
int descriptors_highest(void);

#define EACH_DESCRIPTOR(fd, opening)                                                               \
    for (int(fd) = 0; (fd) <= descriptors_highest(); (fd)++)                                       \
        for (struct opening * (opening) = descriptors_find(fd); (opening); (opening) = NULL)

// Makes the three standard ones the program's, and keeps copies of what is behind them.
void descriptors_start(void);
int descriptors_launcher(int origin);
// In a forked child, nothing is the program's any more.
void descriptors_disown(void);

// The last that was given to an opening or a stream. It is part of the state.
extern _Atomic uint32_t descriptors_serial;

// Those of standard input, output and error, and of their streams.
#define STANDARD_SERIAL(fd) (UINT32_MAX - (uint32_t)(fd))

// Takes on a new descriptor. `flags` are open's.
struct opening *descriptors_adopt(int fd, int flags);
// Makes `fd` one more descriptor of `opening`.
void descriptors_attach(int fd, struct opening *opening, bool is_shown);
void descriptors_release(struct opening *opening);
// Before it is closed.
void descriptors_forget(int fd);
// Null if what is read there is no input of the job. `opening` may be null.
struct input *descriptors_input(int fd, struct opening *opening);
// Moves it to a number that is free in every process, clear of those that MPI takes.
int descriptors_show(int fd);
// The same, with one system call fewer, for a descriptor that still has the flags of its opening.
int descriptors_show_opened(int fd);
// For one of MPI or Resil; it may be negative. It moves off the standard numbers, which a program
// that has closed one counts on getting back.
int descriptors_note_system(int fd);

#endif
