// The job's hold on --dir: its lock, and the file that says which job the checkpoints belong to.
#ifndef RESIL_CHECKPOINT_FILES_DIRECTORY_H
#define RESIL_CHECKPOINT_FILES_DIRECTORY_H

#include "files/write_guard.h"
#include "store/catalog.h"
#include "store/job_file.h"
#include "store/lock.h"

// The same in every process, spares included.
struct directory {
    bool is_used;
    bool is_writable;
    bool is_relaunch;   // by the `resil run` that has launched the job before
    bool may_resume;    // neither --fresh nor the end of an earlier job has ruled it out
    bool had_job;       // which has not finished
    uint64_t wanted;    // the checkpoint that the user has named, or 0
    uint64_t set_aside; // the one that has failed twice, or 0
    uint64_t launch;
    int64_t last_alive;  // when the job before was last known to run
    uint64_t former_job; // whose node-local files are to go
    struct job_file found;
    struct lock lock;
    struct path_text path;
    struct path_text undo_folder;
    char first_home[PATH_MAX]; // where the job must go on, if not here
    char home[PATH_MAX];
};

extern struct directory directory;

// Before main: whether this process should expect to resume, and so must leave all files alone.
bool directory_promises_resume(void);
// Before main: the job that it expects to go on with, or null.
const struct job_file *directory_job_to_resume(void);
// Before main: whether another job holds the lock. It may take seconds to find out.
bool directory_is_in_use(void);

// All processes take part, and none returns if another job has the directory. Returns false if a
// process has died.
bool directory_open(void);
// Once it is settled what the job resumes from; 0 for nothing.
void directory_note_start(uint64_t number, uint64_t launch);
// After a process has got its rank.
void directory_tend(void);
// Ends the job if another has taken the directory over. Safe in any thread.
void directory_check_hold(void);
// Before the ranks' last meeting, and when the process ends.
void directory_stop_tending(void);
void directory_close(void);

// Of this launch. The next job then starts from the beginning.
void directory_note_finish(void);
bool directory_has_finished(void);

// This node's part of --local-dir; empty if there is none.
struct path_text directory_on_node(uint64_t job_id);
void directory_remove_on_node(uint64_t job_id);
struct path_text directory_undo_folder(void);
// A rank's lasting undo log.
struct path_text directory_undo_log(int rank);

#endif
