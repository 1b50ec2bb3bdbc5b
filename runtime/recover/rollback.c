#include "recover/rollback.h"

#include "local/logbook.h"
#include "recover/directory.h"
#include "recover/filing.h"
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

void rollback_begin_epoch(bool is_new) {
    // A replay may fall back to a rollback, which needs no further spare.
    bool may_go_back = job.spares > 0 || logbook_mode == LOGBOOK_CATCHING_UP;
    undo_begin(UNDO_RECENT, may_go_back ? log_path(job.rank) : NULL, job.epoch);
    if (is_new && filing_is_possible())
        undo_begin(UNDO_LASTING, directory_undo_log(job.rank).text, filing_count.current);
    files_note_rewritable();
}

void rollback_extend_epoch(void) {
    undo_extend(job.epoch);
    files_note_rewritable();
}

// Ranks may have changed the same file, so the newest change of any is undone first.
static bool undo_together(struct undo_log *log) {
    kills_at(POINT_UNDO);
    for (;;) {
        int64_t own = undo_log_newest(log), newest;
        if (PMPI_Allreduce(&own, &newest, 1, MPI_INT64_T, MPI_MAX, job.ranks) != MPI_SUCCESS)
            return false;
        if (!newest)
            return true;
        if (own == newest)
            undo_log_apply_newest(log);
    }
}

bool rollback_files(void) {
    return undo_together(undo_load(UNDO_RECENT, log_path(job.rank), job.epoch));
}

bool rollback_files_of_others(void) {
    return undo_together(&(struct undo_log){0});
}

void rollback_touch_changed_files(void) {
    undo_log_touch_all(undo_load(UNDO_RECENT, log_path(job.rank), job.epoch));
}

bool rollback_lasting_files(void) {
    return undo_together(
        undo_load(UNDO_LASTING, directory_undo_log(job.rank).text, filing_count.current));
}

void rollback_remove_log(int rank) {
    char draft[PATH_MAX + 64];
    snprintf(draft, sizeof draft, "%s" UNDO_DRAFT_SUFFIX, log_path(rank));
    unlink(draft);
    unlink(log_path(rank));
}
