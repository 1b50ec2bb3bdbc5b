#include "checkpoint/files/file_rollback.h"

#include "checkpoint/checkpoint.h"
#include "checkpoint/files/directory.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/files/outside_changes.h"
#include "files/originals.h"
#include "files/ownership.h"
#include "files/provider.h"
#include "files/touches.h"
#include "files/undo.h"
#include "job/job.h"
#include "job/kills.h"
#include "job/record.h"
#include "mpi/hooks.h"
#include "state/files.h"
#include "state/foreign.h"
#include "store/cache.h"
#include "ulfm/team.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// NFS may remember from an earlier launch that the log was missing.
static struct undo_log *load_recent(enum log_state *state) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", record_shared_prefix());
    if (job.is_replacement)
        catalog_refresh(dirname(folder));
    return undo_load(UNDO_RECENT, record_undo_log(job.rank), caches.epoch, state);
}

static struct path_text own_folder(void) {
    struct path_text path;
    snprintf(path.text, sizeof path.text, "%s" RECORD_FILES_SUFFIX, record_shared_prefix());
    return path;
}

void file_rollback_choose_folder(void) {
    if (job_can_act())
        originals_use(directory.is_used ? directory_undo_folder().text : own_folder().text);
}

void file_rollback_remove_folder(void) {
    if (job.rank == 0)
        catalog_remove_folder(own_folder().text, ORIGINAL_PREFIX);
}

void file_rollback_begin_epoch(bool is_new) {
    // A replay may fall back to a rollback, which needs no further spare.
    bool may_go_back = job.spares > 0 || message_log_mode == MESSAGE_LOG_CATCHING_UP;
    undo_begin(UNDO_RECENT, may_go_back ? record_undo_log(job.rank) : NULL, caches.epoch);
    if (is_new && flush_is_possible())
        undo_begin(UNDO_LASTING, directory_undo_log(job.rank).text, flush_count.current);
    files_begin_epoch();
}

void file_rollback_extend_epoch(void) {
    undo_extend(caches.epoch);
    files_begin_epoch();
}

// Ranks may have changed the same file, so the newest change of any is undone first. `twin` is a
// second log with notes of the same changes, which must not undo them once more.
static bool undo_together(struct undo_log *log, struct undo_log *twin) {
    kills_at(POINT_UNDO);
    struct path_text kept;
    snprintf(kept.text, sizeof kept.text, "%.*s/resil-kept", PATH_MAX,
             flush_is_possible() ? directory.path.text : files_home());
    ownership_keep_doubtful(log, kept.text);
    undo_log_begin_undoing(log);
    undo_log_begin_undoing(twin);
    for (int64_t newest = 1; newest;) {
        int64_t own = undo_log_newest(log);
        if (PMPI_Allreduce(&own, &newest, 1, MPI_INT64_T, MPI_MAX, team.ranks) != MPI_SUCCESS)
            return false;
        if (own && own == newest)
            undo_log_apply_newest(log, ownership_spares);
        while (own && own == newest && undo_log_newest(twin) >= own)
            undo_log_drop_newest(twin);
    }
    undo_log_end_undoing(log);
    undo_log_end_undoing(twin);
    return true;
}

static struct undo_log *load_lasting(uint64_t number, enum log_state *state) {
    return undo_load(UNDO_LASTING, directory_undo_log(job.rank).text, number, state);
}

static struct undo_log no_log;

bool file_rollback_files(void) {
    enum log_state state;
    struct undo_log *log = load_recent(&state);
    struct problem problem = {0};
    if (state == LOG_DAMAGED)
        problem_set(&problem,
                    "%s is damaged, so the program's files cannot be taken back; run with --dir to "
                    "resume from files",
                    log->path);
    // A resume has done all this with the lasting log.
    const struct copy *own =
        caches.epoch && !job.is_resuming ? cache_find(&caches.own, caches.epoch) : NULL;
    if (!outside_changes_check(
            (struct way_back){log, own ? checkpoint_image_in(&own->image) : (struct reader){0},
                              INT64_MAX, false},
            &problem))
        return false;
    // The checkpoint in memory may be older than the last one in files.
    uint64_t number = flush_count.current ? flush_count.current - 1 : 0;
    bool has_twin = flush_is_possible() && (log->places.size || log->claims.size);
    return undo_together(log, has_twin ? load_lasting(number, &state) : &no_log);
}

bool file_rollback_files_of_others(void) {
    return outside_changes_check((struct way_back){.log = &no_log}, &(struct problem){0}) &&
           undo_together(&no_log, &no_log);
}

void file_rollback_touch_changed_files(void) {
    const struct undo_log *log = load_recent(&(enum log_state){0});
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

static struct undo_log *lasting = &no_log;

bool file_rollback_check_lasting_files(uint64_t number, bool needs_log, struct reader image,
                                       bool is_before_replay) {
    static const char *const faults[] = {[LOG_MISSING] = "is missing",
                                         [LOG_DAMAGED] = "is damaged",
                                         [LOG_INCOMPLETE] = "could not be written"};
    enum log_state state;
    lasting = load_lasting(number, &state);
    struct problem problem = {0};
    bool is_empty = state == LOG_MISSING || !lasting->size;
    if (state != LOG_SOUND && (needs_log || !is_empty) && !foreign_is_trusted("resil-undo"))
        problem_set(&problem,
                    "the undo log %s %s, so the program's files cannot be taken back to checkpoint "
                    "%llu. No file has been changed: put the log back, start over with --fresh, or "
                    "run with --trust resil-undo to go on with the files as they are",
                    lasting->path, faults[state], (unsigned long long)number);
    return outside_changes_check(
        (struct way_back){lasting, image, directory.last_alive, is_before_replay}, &problem);
}

bool file_rollback_lasting_files(void) {
    bool is_undone = undo_together(lasting, &no_log);
    // A rank of format 1 that had changed no files has none.
    if (flush_is_possible())
        undo_log_create(lasting, 0);
    return is_undone;
}
