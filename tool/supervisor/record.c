#include "supervisor/record.h"

#include "base/map.h"
#include "common/cleanup.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *record_prefix(const char *record) {
    return text_format("%s/", record);
}

// Takes the blocks now, so that a disk that fills up cannot lose the job's outcome. Returns an
// error number, or 0.
static int create_reserved(char *pattern) {
    if (!mkdtemp(pattern))
        return errno;
    char *prefix = record_prefix(pattern);
    struct record_header header = {0};
    int error = record_header_write(prefix, 0, &header, sizeof header) ? 0 : errno;
    if (error)
        path_remove_tree(pattern);
    free(prefix);
    return error;
}

// Ranks on other hosts write the record too, and the working directory is what they most likely
// share. The temporary directory serves when that cannot be written.
char *record_create(int ranks) {
    cleanup_begin();
    char *path = path_absolute(RECORD_PREFIX "XXXXXX");
    int error = create_reserved(path);
    if (error) {
        free(path);
        path = cleanup_scratch_path(RECORD_PREFIX "XXXXXX");
        int second_error = create_reserved(path);
        if (second_error)
            fail("cannot create the job's record here (%s) or as %s (%s); make room, or set TMPDIR",
                 strerror(error), path, strerror(second_error));
    }
    if (error == ENOSPC || error == EDQUOT)
        say("the working directory is full (%s), so the job's record is %s; make room if the "
            "program writes here or runs on several hosts",
            strerror(error), path);
    cleanup_remove_tree_later(path);
    char *files = text_format("%s" RECORD_FILES_SUFFIX, path);
    cleanup_remove_tree_later(files);
    free(files);
    // The runtime's undo logs, which a job that is killed leaves behind.
    for (int rank = 0; rank < ranks; rank++) {
        char *log = text_format("%s" RECORD_UNDO_SUFFIX, path, rank);
        char *draft = text_format("%s" UNDO_DRAFT_SUFFIX, log);
        cleanup_remove_later(log);
        cleanup_remove_later(draft);
        free(draft);
        free(log);
    }
    return path;
}

bool record_exists(const char *record) {
    char *path = text_format("%s/" RECORD_FIRST_FILE, record);
    bool exists = path_is_regular_file(path);
    free(path);
    return exists;
}

static void write_at(const char *record, size_t offset, const void *bytes, size_t size) {
    char *prefix = record_prefix(record);
    if (!record_header_write(prefix, offset, bytes, size))
        say("cannot write the job's record %s: %s", record, strerror(errno));
    free(prefix);
}

void record_write_number(const char *record, size_t offset, uint64_t number) {
    write_at(record, offset, &number, sizeof number);
}

static void read_at(const char *record, size_t offset, void *bytes, size_t size) {
    char *prefix = record_prefix(record);
    record_header_read(prefix, offset, bytes, size);
    free(prefix);
}

void record_note_emptied(const char *record, const char *host, int32_t launch) {
    char *prefix = record_prefix(record);
    record_file_write(prefix, RECORD_EMPTIED_PREFIX, hash_text(host), 0, &launch, sizeof launch);
    free(prefix);
}

uint64_t record_read_number(const char *record, size_t offset) {
    uint64_t number;
    read_at(record, offset, &number, sizeof number);
    return number;
}

struct record_header record_read_header(const char *record) {
    struct record_header header;
    read_at(record, 0, &header, sizeof header);
    return header;
}

struct words record_list(const char *record, const char *name) {
    struct words paths = {0};
    DIR *files = opendir(record);
    if (!files)
        return paths;
    for (const struct dirent *entry; (entry = readdir(files));)
        if (text_starts_with(entry->d_name, name))
            words_adopt(&paths, text_format("%s/%s", record, entry->d_name));
    closedir(files);
    return paths;
}

static void cut_files(const char *record, const char *name, off_t size) {
    struct words paths = record_list(record, name);
    for (size_t i = 0; i < paths.count; i++)
        if (truncate(paths.items[i], size) != 0)
            say("cannot empty %s: %s", paths.items[i], strerror(errno));
    words_free(&paths);
}

void record_reset(const char *record, struct setting setting) {
    cut_files(record, RECORD_HOST_PREFIX, 0);
    cut_files(record, RECORD_CRASH_PREFIX, offsetof(struct record_crash, signal));
    RECORD_SET(record, resumed_from, 0);
    RECORD_SET(record, has_death, 0);
    RECORD_SET(record, has_ended, 0);
    RECORD_SET(record, progress.has_checkpoint, 0);
    write_at(record, offsetof(struct record_header, setting), &setting, sizeof setting);
    RECORD_SET(record, spares_wanted, 0);
}

struct entries {
    struct record_entry *items;
    size_t count;
};

// Of all hosts. The caller frees the items.
static struct entries read_entries(const char *record) {
    struct entries entries = {allocated(malloc(sizeof *entries.items)), 0};
    struct words paths = record_list(record, RECORD_HOST_PREFIX);
    for (size_t i = 0; i < paths.count; i++) {
        size_t size = 0;
        char *bytes = text_read_file(paths.items[i], &size);
        size_t more = bytes ? size / sizeof *entries.items : 0;
        if (more) {
            entries.items =
                allocated(reallocarray(entries.items, entries.count + more, sizeof *entries.items));
            memcpy(entries.items + entries.count, bytes, more * sizeof *entries.items);
            entries.count += more;
        }
        free(bytes);
    }
    words_free(&paths);
    return entries;
}

static void count_rank(struct tally *tally, int rank, const struct record_entry *entry) {
    bool has_exited = entry->state == RECORD_EXITED || entry->state == RECORD_CLOSING;
    tally->started += entry->state != RECORD_EMPTY;
    tally->exited += has_exited;
    tally->stopped += entry->state == RECORD_STOPPED;
    if (has_exited && tally->exit_status == 0)
        tally->exit_status = entry->status;
    if (entry->state == RECORD_CLOSING && tally->first_closing < 0)
        tally->first_closing = rank;
    if (entry->state == RECORD_CRASHED && tally->first_crashed < 0) {
        tally->first_crashed = rank;
        tally->crash_signal = entry->status;
    }
    if (!has_exited && tally->first_unfinished < 0)
        tally->first_unfinished = rank;
}

struct tally record_tally(const char *record, int ranks) {
    struct tally tally = {.header = record_read_header(record),
                          .first_unfinished = -1,
                          .first_closing = -1,
                          .first_crashed = -1,
                          .crash_signal = -1,
                          .abort_status = -1,
                          .give_up_status = -1};
    struct entries entries = read_entries(record);
    struct record_entry *latest = allocated(calloc((size_t)ranks, sizeof *latest));
    for (const struct record_entry *at = entries.items; at < entries.items + entries.count; at++) {
        if (at->state == RECORD_ABORTED && tally.abort_status <= 0)
            tally.abort_status = at->status;
        if (at->state == RECORD_GAVE_UP && tally.give_up_status <= 0)
            tally.give_up_status = at->status;
        int rank = at->roster.rank;
        if (at->state != RECORD_EMPTY && rank >= 0 && rank < ranks &&
            at->spares_spent >= latest[rank].spares_spent)
            latest[rank] = *at;
    }
    for (int rank = 0; rank < ranks; rank++)
        count_rank(&tally, rank, &latest[rank]);
    // The process that has ended the job need not have had a rank.
    if (!tally.started)
        tally.started = tally.abort_status >= 0 || tally.give_up_status >= 0;
    free(latest);
    free(entries.items);
    return tally;
}

// Another process's word that this one has died is an entry of its own, before or after.
static void enroll(struct roster_entry *known, struct roster_entry entry) {
    bool is_dead = known->role == ROSTER_DEAD || entry.role == ROSTER_DEAD;
    if (entry.role != ROSTER_DEAD)
        *known = entry;
    if (is_dead && known->role != ROSTER_RETIRED)
        known->role = ROSTER_DEAD;
    known->host[HOST_NAME_SIZE - 1] = known->reading.reason[REASON_SIZE - 1] = '\0';
    if (known->role < 0 || known->role >= ROSTER_ROLES)
        known->role = ROSTER_UNSEEN;
}

struct roster record_read_roster(const char *record) {
    struct setting setting;
    read_at(record, offsetof(struct record_header, setting), &setting, sizeof setting);
    size_t processes = (size_t)setting.ranks + (size_t)setting.spares;
    struct roster roster = {allocated(calloc(processes + 1, sizeof *roster.entries)), 0};
    struct entries entries = read_entries(record);
    for (const struct record_entry *at = entries.items; at < entries.items + entries.count; at++) {
        size_t process = (size_t)at->process;
        if (process >= processes)
            continue;
        enroll(&roster.entries[process], at->roster);
        roster.count = process < roster.count ? roster.count : process + 1;
    }
    free(entries.items);
    return roster;
}

int roster_count(const struct roster *roster, enum roster_role role) {
    int count = 0;
    for (size_t i = 0; i < roster->count; i++)
        count += roster->entries[i].role == (int32_t)role;
    return count;
}
