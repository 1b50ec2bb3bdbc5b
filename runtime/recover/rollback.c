#include "recover/rollback.h"

#include "files/originals.h"
#include "files/provider.h"
#include "files/touches.h"
#include "files/undo.h"
#include "local/logbook.h"
#include "recover/directory.h"
#include "recover/filing.h"
#include "recover/job.h"
#include "recover/kills.h"
#include "recover/record.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *log_path(int rank) {
    static char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s" RECORD_UNDO_SUFFIX, record_shared_prefix(), rank);
    return path;
}

static struct path_text own_folder(void) {
    struct path_text path;
    snprintf(path.text, sizeof path.text, "%s" RECORD_FILES_SUFFIX, record_shared_prefix());
    return path;
}

void rollback_choose_folder(void) {
    if (job_can_act())
        originals_use(directory.is_used ? directory_undo_folder().text : own_folder().text);
}

void rollback_remove_folder(void) {
    if (job.rank == 0)
        catalog_remove_folder(own_folder().text, ORIGINAL_PREFIX);
}

void rollback_begin_epoch(bool is_new) {
    // A replay may fall back to a rollback, which needs no further spare.
    bool may_go_back = job.spares > 0 || logbook_mode == LOGBOOK_CATCHING_UP;
    undo_begin(UNDO_RECENT, may_go_back ? log_path(job.rank) : NULL, job.epoch);
    if (is_new && filing_is_possible())
        undo_begin(UNDO_LASTING, directory_undo_log(job.rank).text, filing_count.current);
    files_begin_epoch();
}

void rollback_extend_epoch(void) {
    undo_extend(job.epoch);
    files_begin_epoch();
}

// Ranks may have changed the same file, so the newest change of any is undone first. `twin` is a
// second log with notes of the same changes, which must not undo them once more.
static bool undo_together(struct undo_log *log, struct undo_log *twin) {
    kills_at(POINT_UNDO);
    for (;;) {
        int64_t own = undo_log_newest(log), newest;
        if (PMPI_Allreduce(&own, &newest, 1, MPI_INT64_T, MPI_MAX, job.ranks) != MPI_SUCCESS)
            return false;
        if (!newest)
            return true;
        if (own != newest)
            continue;
        undo_log_apply_newest(log);
        while (twin && undo_log_newest(twin) >= own)
            undo_log_drop_newest(twin);
    }
}

static struct undo_log *load_lasting(uint64_t number) {
    return undo_load(UNDO_LASTING, directory_undo_log(job.rank).text, number);
}

bool rollback_files(void) {
    struct undo_log *log = undo_load(UNDO_RECENT, log_path(job.rank), job.epoch);
    // The checkpoint in memory may be older than the last one in files.
    uint64_t number = filing_count.current ? filing_count.current - 1 : 0;
    return undo_together(log,
                         filing_is_possible() && log->places.size ? load_lasting(number) : NULL);
}

bool rollback_files_of_others(void) {
    return undo_together(&(struct undo_log){0}, NULL);
}

void rollback_touch_changed_files(void) {
    const struct undo_log *log = undo_load(UNDO_RECENT, log_path(job.rank), job.epoch);
    BUFFER_EACH(&log->places, const off_t, place) {
        struct loaded_note loaded;
        if (!undo_log_read(log, *place, &loaded))
            continue;
        touches_note(loaded.path, TOUCH_CHANGE);
        if (loaded.note.kind != WAS_FILE && loaded.note.kind != WAS_STATUS)
            touches_note(loaded.path, TOUCH_ENTRY);
        free(loaded.path);
    }
}

bool rollback_lasting_files(void) {
    return undo_together(load_lasting(filing_count.current), NULL);
}

void rollback_remove_log(int rank) {
    char draft[PATH_MAX + 64];
    snprintf(draft, sizeof draft, "%s" UNDO_DRAFT_SUFFIX, log_path(rank));
    unlink(draft);
    unlink(log_path(rank));
}
