// What a directory of checkpoints remembers of its job from one launch to the next.
#ifndef RESIL_STORE_JOB_FILE_H
#define RESIL_STORE_JOB_FILE_H

#include "base/report.h"

#include <stdint.h>

#define JOB_FILE_NAME "resil-job"

enum { JOB_FILE_PATH_SIZE = 4096 };

struct job_file {
    char magic[8];
    uint32_t version;
    uint16_t has_finished;
    uint16_t saves_all; // as modules_save_all
    uint64_t job;       // random, as is each launch
    uint64_t launch;    // the latest
    // The checkpoint that it went on from, and the launch that wrote that.
    uint64_t resumed_number;
    uint64_t resumed_launch;
    char home[JOB_FILE_PATH_SIZE];
    char directory[JOB_FILE_PATH_SIZE];
    uint64_t checksum;
};

bool job_file_is_at(const char *path);
// Gives all zeros if there is none, or if it is damaged; then `problem` says so.
void job_file_read(const char *directory, struct job_file *file, struct problem *problem);
// Returns 0 or an errno.
int job_file_write(const char *directory, struct job_file *file);

// Whether a node-local checkpoint is on the way that the job has taken. A node that was left out of
// a launch may keep one that the job has since gone back on.
static inline bool job_file_leads_through(const struct job_file *file, uint64_t launch,
                                          uint64_t number) {
    return launch == file->launch ||
           (launch == file->resumed_launch && number <= file->resumed_number);
}

#endif
