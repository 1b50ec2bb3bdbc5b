#include "verify/changed_files.h"

#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"
#include "files/copy.h"
#include "files/undo_log.h"
#include "state/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct buffer load_logs(const char *checkpoints) {
    struct buffer logs = {0};
    for (int rank = 0;; rank++) {
        struct undo_log log = {0};
        char *path = text_format("%s/" UNDO_FOLDER "/" UNDO_PREFIX "%d", checkpoints, rank);
        undo_log_use(&log, path);
        free(path);
        enum log_state state = undo_log_load(&log, 0);
        if (state == LOG_MISSING)
            return logs;
        if (state != LOG_SOUND)
            fail_usage("the files that rank %d has changed cannot be put back, since %s is not "
                       "whole; run this on a file system that has room",
                       rank, log.path);
        buffer_append(&logs, &log, sizeof log);
    }
}

static void add_name(struct buffer *files, const char *path, int rank) {
    BUFFER_PUSH(files, struct changed_file, text_format("%s", files_stored_path(path)),
                .writer = rank);
}

static void list_names(const struct undo_log *log, int rank, struct buffer *files) {
    BUFFER_EACH(&log->places, const off_t, place) {
        struct loaded_note loaded;
        if (!undo_log_read(log, *place, &loaded))
            fail_usage("cannot read %s: %s", log->path, strerror(errno));
        add_name(files, loaded.path, rank);
        free(loaded.path);
        char other[PATH_MAX] = "";
        if (loaded.note.kind == WAS_RENAMED || loaded.note.kind == WAS_EXCHANGED)
            copy_from_file((struct file_place){loaded.fd, loaded.data_at}, other, sizeof other - 1);
        if (*other)
            add_name(files, other, rank);
    }
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const struct changed_file *)left)->name,
                  ((const struct changed_file *)right)->name);
}

static struct buffer without_repeats(struct buffer *files) {
    struct buffer distinct = {0};
    struct changed_file *last = NULL;
    buffer_sort(files, sizeof *last, by_name);
    BUFFER_EACH(files, struct changed_file, file) {
        if (last && !by_name(last, file)) {
            last->has_several_writers |= last->writer != file->writer;
            free(file->name);
        } else {
            *(last = buffer_extend(&distinct, sizeof *last)) = *file;
        }
    }
    buffer_release(files);
    return distinct;
}

static void copy_file(const char *from, const char *to) {
    int in = open(from, O_RDONLY | O_CLOEXEC);
    int out = open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (in < 0 || out < 0 ||
        copy_between_files((struct file_place){in, 0}, (struct file_place){out, 0}, INT64_MAX,
                           &(uint64_t){0}) < 0 ||
        close(out) != 0)
        fail_usage("cannot copy %s to compare it: %s", from, strerror(errno));
    close(in);
}

// Ranks may have changed the same file, so the newest change of any is undone first.
static void undo_all(const struct buffer *logs) {
    for (;;) {
        struct undo_log *newest = NULL;
        BUFFER_EACH(logs, struct undo_log, log)
            if (undo_log_newest(log) > (newest ? undo_log_newest(newest) : 0))
                newest = log;
        if (!newest)
            return;
        undo_log_apply_newest(newest, NULL);
    }
}

struct buffer changed_files_take_back(const char *checkpoints, const char *copies) {
    char *home = allocated(getcwd(NULL, 0));
    files_set_home(home);
    free(home);
    struct buffer logs = load_logs(checkpoints), names = {0};
    int number = 0;
    BUFFER_EACH(&logs, const struct undo_log, log)
        list_names(log, number++, &names);
    struct buffer files = without_repeats(&names);
    BUFFER_EACH(&files, struct changed_file, file)
        if (path_is_regular_file(file->name))
            copy_file(file->name, file->copy = text_format("%s/file-%d", copies, number++));
    undo_all(&logs);
    BUFFER_EACH(&logs, struct undo_log, log) {
        undo_log_use(log, "");
        buffer_release(&log->places);
        buffer_release(&log->claims);
    }
    buffer_release(&logs);
    return files;
}

void changed_files_free(struct buffer *files) {
    BUFFER_EACH(files, struct changed_file, file) {
        free(file->name);
        free(file->copy);
    }
    buffer_release(files);
}
