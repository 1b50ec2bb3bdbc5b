// What the runtime and `resil run` tell each other. `mpirun` with ULFM exits 0 whatever happened,
// so a job is judged by its record, a private folder.
//
// NFS writes back whole pages, and shows one host's writes to another only between a close and an
// open. So each file has one writing host at a time, or is a single number that is always written
// whole; and it is opened for each access.
#ifndef RESIL_RECORD_H
#define RESIL_RECORD_H

#include "options/control.h"
#include "options/options.h"

#include <stddef.h>

#define RECORD_VARIABLE "RESIL_RECORD"
// When `resil run` began, in microseconds since 1970. Events count their time from then.
#define ORIGIN_VARIABLE "RESIL_ORIGIN"

// The files of each host, which its processes append to. The host's number follows.
#define RECORD_HOST_PREFIX "host-"
#define RECORD_EVENTS_PREFIX "events-"
// These are followed by a rank, and by the index of an order of --kill and of --kill-at.
#define RECORD_CRASH_PREFIX "crash-"
#define RECORD_KILLED_PREFIX "killed-"
#define RECORD_KILLED_AT_PREFIX "killed-at-"
// Followed by the hash of a host's name. It holds the last launch whose processes are gone there.
#define RECORD_EMPTIED_PREFIX "emptied-"

// Each rank's undo log lies beside the record.
#define RECORD_UNDO_SUFFIX ".undo-%d"
// A folder for the runtime's other files.
#define RECORD_FILES_SUFFIX ".files"
// Follows the name of a log while a shorter one is being written.
#define UNDO_DRAFT_SUFFIX ".partial"

// The status of a job that has stopped at a checkpoint, to be resumed: EX_TEMPFAIL.
enum { STATUS_STOPPED = 75 };

struct progress {
    uint64_t iteration;
    uint64_t has_checkpoint;
    uint64_t checkpoint_iteration;
};

// Of all launches, for the summary.
struct totals {
    uint64_t checkpoints;
    double checkpoint_seconds;
    uint64_t recoveries;
    uint64_t moves;
};

// What rank 0 has chosen, and how much of its run the loops have covered.
struct protection {
    struct interval interval; // for `auto`, `seconds` has the latest choice
    char why_global[128];     // empty while recovery is local
    double share_of_loops;
    enum gap { GAP_NONE, GAP_NO_DIRECTIVE, GAP_NOT_REACHED, GAP_LITTLE_TIME } gap;
};

// What the commands that talk to a job need to know of it.
struct setting {
    int32_t pid; // of `resil run`
    char host[HOST_NAME_SIZE];
    int32_t ranks;
    int32_t spares; // that the present launch began with
    int32_t launches;
    bool has_dir; // of the user's
    bool may_relaunch;
    bool may_have_spares;
    bool watches_hosts;
    bool is_quiet;
};

// It lasts through relaunches, and is spread over several files. Checkpoints are named by their
// number in --dir, and 0 stands for none.
struct record_header {
    // From `resil run`.
    uint64_t set_aside; // has failed twice, so the one before is to be used if there is one
    // Standard output is written out up to the checkpoints before this one. With 0, none waits.
    uint64_t output_undelivered;
    struct setting setting;

    // From rank 0, and between launches from `resil run`.
    uint64_t has_opened_dir;         // so --fresh and --resume-from have been carried out
    uint64_t resumed_from;           // in the latest launch
    uint64_t furthest;               // the highest iteration of any checkpoint in --dir
    uint64_t filed, filed_iteration; // the last that was committed
    uint64_t not_filed;              // the last that could not be written
    uint64_t has_changed_job;        // the latest launch resumed with another build or set-up
    uint64_t orders_taken;
    uint64_t spares_wanted; // for the next launch, or 0
    struct progress progress;
    struct totals totals;
    struct protection protection;

    // From any host, so each is a file.
    uint64_t stop;           // asks for a last checkpoint; SIGCONT makes every rank look at once
    uint64_t has_death;      // under srun: a rank of this launch has ended badly
    uint64_t has_ended;      // a process has ended this launch
    uint64_t has_lost_lock;  // so --dir and the events file are another job's
    uint64_t output_awaited; // the last that has had to wait for standard output
    uint64_t differing_replays;
    uint64_t has_told_of_network;
    uint64_t has_begun_events; // those of an earlier job have gone
};

// The file that `resil run` writes.
#define RECORD_FIRST_FILE "header-0"

enum record_state {
    RECORD_EMPTY = 0,     // the runtime never ran in this rank
    RECORD_STARTED = 'S', // still running, or killed
    RECORD_CLOSING = 'D', // has come as far as its destructors, with `status`
    RECORD_EXITED = 'E',  // left in good order, with `status`
    RECORD_CRASHED = 'C', // of the signal `status`
    RECORD_ABORTED = 'A', // ended the whole job with `status`, and said why
    RECORD_GAVE_UP = 'G', // the same, after a failure that a relaunch may overcome
    RECORD_STOPPED =
        'T', // left after the last checkpoint that a signal or the time limit asked for
};

// What a process says of itself, in its host's file.
struct record_entry {
    int32_t process; // the launcher's number
    // Of the processes that have had a rank, the last has seen the most spares spent.
    int32_t spares_spent;
    int32_t state;
    int32_t status;
    struct roster_entry roster;
};

struct record_crash {
    uint64_t place;  // tells the last crash of this rank from others
    uint64_t signal; // 0 once another process has the rank
};

// All of these are safe in a signal handler. `prefix` is the record's path and a slash.

// Opens the file of that name and number.
int record_file_open(const char *prefix, const char *name, uint64_t number, int flags);
// What cannot be read is zero.
void record_file_read(const char *prefix, const char *name, uint64_t number, void *bytes,
                      size_t size);
bool record_file_write(const char *prefix, const char *name, uint64_t number, size_t offset,
                       const void *bytes, size_t size);
// The same for fields of the header.
void record_header_read(const char *prefix, size_t offset, void *bytes, size_t size);
bool record_header_write(const char *prefix, size_t offset, const void *bytes, size_t size);

// Empties the events file, unless another process of the job has. Returns when that is done.
void record_file_begin_events(const char *prefix, const char *events_path);

#endif
