#include "cli/record.h"

#include "common/cleanup.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// In a directory that others can write to, a file of theirs must not be taken for the job's.
static void create_beside(const char *record, const char *suffix) {
    char *path = text_format("%s%s", record, suffix);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        fail("cannot create %s: %s", path, strerror(errno));
    cleanup_remove_later(path);
    close(file);
    free(path);
}

// Takes the blocks now, so that a disk that fills up cannot lose the job's outcome. Returns an
// error number, or 0.
static int create_reserved(char *pattern, int ranks) {
    int file = mkstemp(pattern);
    if (file < 0)
        return errno;
    int error = posix_fallocate(file, 0, (off_t)record_slot_offset(ranks));
    if (close(file) != 0 && !error)
        error = errno;
    if (error)
        unlink(pattern);
    return error;
}

// Ranks on other hosts write the record too, and the working directory is what they most likely
// share. The temporary directory serves when that cannot be written.
char *record_create(int ranks) {
    cleanup_begin();
    char *path = path_absolute(RECORD_PREFIX "XXXXXX");
    int error = create_reserved(path, ranks);
    if (error) {
        free(path);
        path = cleanup_scratch_path("record-XXXXXX");
        int second_error = create_reserved(path, ranks);
        if (second_error)
            fail("cannot create the job's record here (%s) or as %s (%s); make room, or set TMPDIR",
                 strerror(error), path, strerror(second_error));
    }
    if (error == ENOSPC || error == EDQUOT)
        say("the working directory is full (%s), so the job's record is %s; make room if the "
            "program writes here or runs on several hosts",
            strerror(error), path);
    cleanup_remove_later(path);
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
    create_beside(path, ROSTER_SUFFIX);
    create_beside(path, ORDERS_SUFFIX);
    return path;
}

static void write_at(const char *record, size_t offset, const void *bytes, size_t size) {
    int file = open(record, O_WRONLY | O_CLOEXEC);
    if (file < 0 || pwrite(file, bytes, size, (off_t)offset) != (ssize_t)size)
        say("cannot write the job's record %s: %s", record, strerror(errno));
    if (file >= 0)
        close(file);
}

void record_write_number(const char *record, size_t offset, uint64_t number) {
    write_at(record, offset, &number, sizeof number);
}

// What cannot be read is zero. The caller frees the bytes.
static char *read_all(const char *record, int ranks) {
    size_t size = 0, wanted = record_slot_offset(ranks);
    char *found = text_read_file(record, &size), *bytes = allocated(calloc(1, wanted));
    if (found)
        memcpy(bytes, found, size < wanted ? size : wanted);
    free(found);
    return bytes;
}

void record_reset(const char *record, struct setting setting) {
    int ranks = setting.ranks;
    char *bytes = read_all(record, ranks);
    for (int rank = 0; rank < ranks; rank++)
        memset(bytes + record_slot_offset(rank), 0, offsetof(struct record_slot, crash));
    size_t first = record_slot_offset(0);
    write_at(record, first, bytes + first, record_slot_offset(ranks) - first);
    RECORD_SET(record, resumed_from, 0);
    RECORD_SET(record, has_death, 0);
    RECORD_SET(record, progress.has_checkpoint, 0);
    char *roster = text_format("%s" ROSTER_SUFFIX, record);
    if (truncate(roster, 0) != 0 && errno != ENOENT)
        say("cannot empty %s: %s", roster, strerror(errno));
    free(roster);
    write_at(record, offsetof(struct record_header, setting), &setting, sizeof setting);
    RECORD_SET(record, spares_wanted, 0);
    free(bytes);
}

static void count_slot(struct tally *tally, int rank, struct record_slot slot) {
    tally->started += slot.state != RECORD_EMPTY;
    tally->exited += slot.state == RECORD_EXITED;
    tally->stopped += slot.state == RECORD_STOPPED;
    if (slot.state == RECORD_ABORTED && tally->abort_status <= 0)
        tally->abort_status = slot.status;
    if (slot.state == RECORD_GAVE_UP && tally->give_up_status <= 0)
        tally->give_up_status = slot.status;
    if (slot.state == RECORD_EXITED && tally->exit_status == 0)
        tally->exit_status = slot.status;
    if (slot.state == RECORD_CRASHED && tally->first_crashed < 0) {
        tally->first_crashed = rank;
        tally->crash_signal = slot.status;
    }
    if (slot.state != RECORD_EXITED && tally->first_unfinished < 0)
        tally->first_unfinished = rank;
}

struct tally record_tally(const char *record, int ranks) {
    char *bytes = read_all(record, ranks);
    struct tally tally = {.first_unfinished = -1,
                          .first_crashed = -1,
                          .crash_signal = -1,
                          .abort_status = -1,
                          .give_up_status = -1};
    memcpy(&tally.header, bytes, sizeof tally.header);
    for (int rank = 0; rank < ranks; rank++) {
        struct record_slot slot;
        memcpy(&slot, bytes + record_slot_offset(rank), sizeof slot);
        count_slot(&tally, rank, slot);
    }
    free(bytes);
    return tally;
}

struct roster record_read_roster(const char *record) {
    size_t size = 0;
    char *path = text_format("%s" ROSTER_SUFFIX, record), *bytes = text_read_file(path, &size);
    size_t count = bytes ? size / sizeof(struct roster_entry) : 0;
    struct roster roster = {allocated(bytes ? (void *)bytes : malloc(1)), count};
    free(path);
    for (struct roster_entry *entry = roster.entries; entry < roster.entries + count; entry++) {
        entry->host[HOST_NAME_SIZE - 1] = entry->reading.reason[REASON_SIZE - 1] = '\0';
        if (entry->role < 0 || entry->role >= ROSTER_ROLES)
            entry->role = ROSTER_UNSEEN;
    }
    return roster;
}

int roster_count(const struct roster *roster, enum roster_role role) {
    int count = 0;
    for (size_t i = 0; i < roster->count; i++)
        count += roster->entries[i].role == (int32_t)role;
    return count;
}
