// Brings each rank its record of one checkpoint in files. All ranks take part, and get the same
// answer; a death ends the job.
#ifndef RESIL_CHECKPOINT_FILES_FETCHING_H
#define RESIL_CHECKPOINT_FILES_FETCHING_H

#include "store/archive.h"
#include "ulfm/team.h"

struct fetched {
    struct archive_header header;
    struct buffer parts[ARCHIVE_PARTS];
    struct buffer index;
    bool has_travelled; // from another node
};

#define FETCHED_EMPTY                                                                              \
    {                                                                                              \
        .parts = { [PART_LOG] = LOG_BUFFER, [PART_IMAGE] = IMAGE_BUFFER }                          \
    }

// These name a file that is not sound, and end the job if the checkpoint has another rank count.
bool fetch_shared(uint64_t number, struct fetched *record);
// A record comes from whichever node has a good copy, or else from parity.
bool fetch_from_nodes(uint64_t number, struct fetched *record);

static inline bool fetched_is_there(const struct fetched *record) {
    return record->header.ranks;
}

void fetched_release(struct fetched *record);
// Sends one record and takes another. Either rank may be MPI_PROC_NULL.
void fetching_pass(const struct fetched *out, int to, struct fetched *in, int from);

// Helpers for the steps of a resume.
void fetching_check(int mpi_error);
static inline void fetching_require(bool all_live) {
    fetching_check(all_live ? MPI_SUCCESS : MPI_ERR_OTHER);
}

int64_t fetching_greatest(int64_t own);
// Whether any rank has a problem. It stays with the lowest of those, and is cleared on the others.
bool fetching_elect(struct problem *problem);
// Ends the job, and leaves the files, if any rank has found a difference.
void fetching_refuse(uint64_t number, struct problem *difference);

#endif
