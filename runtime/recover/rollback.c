#include "recover/rollback.h"

#include "recover/job.h"
#include "recover/kills.h"
#include "recover/record.h"
#include "state/files.h"
#include "state/undo.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static const char *log_path(int rank) {
    static char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s" RECORD_UNDO_SUFFIX, record_shared_prefix(), rank);
    return path;
}

void rollback_begin_epoch(void) {
    undo_begin(log_path(job.rank), job.epoch, job.spares > 0);
    files_note_rewritable();
}

// Ranks may have changed the same file, so the newest change of any is undone first.
bool rollback_files(void) {
    undo_load(log_path(job.rank), job.epoch);
    kills_at(POINT_UNDO);
    for (;;) {
        int64_t own = undo_newest(), newest;
        if (PMPI_Allreduce(&own, &newest, 1, MPI_INT64_T, MPI_MAX, job.ranks) != MPI_SUCCESS)
            return false;
        if (!newest)
            return true;
        if (own == newest)
            undo_apply_newest();
    }
}

void rollback_remove_log(int rank) {
    unlink(log_path(rank));
}
