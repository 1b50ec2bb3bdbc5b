#include "libc/set_up_reads.h"

#include "base/map.h"
#include "base/report.h"
#include "files/copy.h"
#include "files/originals.h"
#include "files/pipes.h"
#include "files/saved_files.h"
#include "files/undo.h"
#include "state/files.h"
#include "store/journal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LOGGED_OF_A_FILE = 256 << 10, LOGGED_OF_ALL_FILES = 16 << 20 };

// Its stored path follows.
struct original {
    uint64_t version;
    int64_t size;
};

bool set_up_reads_concern(const struct opening *opening) {
    bool is_logged =
        opening->key && !opening->is_nameless && (!opening->pipe || opening->pipe->is_shared);
    return opening->stands_for ||
           (is_logged && (journal_mode == JOURNAL_REPLAYING || journal_takes_more()));
}

static uint64_t key_of_read(const struct opening *opening, off_t position, size_t size) {
    return hash_mix(hash_mix(hash_mix(opening->key, (uint64_t)position), size),
                    opening->reading.has_written);
}

// What set-up has itself written into an empty file, a replay has in the stand-in.
static bool is_own_writing(const struct opening *opening) {
    return opening->holds_contents ||
           (opening->reading.began_empty && opening->reading.has_written);
}

static void mark_original(int fd, struct opening *opening, const struct stat *file) {
    char *name = files_name_behind(files_link_to(fd).text);
    struct buffer answer = {0};
    BUFFER_PUSH(&answer, struct original, name ? originals_mark(name) : 0, file->st_size);
    if (name && BUFFER_AT(&answer, struct original, 0)->version) {
        buffer_append(&answer, files_stored_path(name), strlen(files_stored_path(name)) + 1);
        file_call_remember(file_call_key_of("original", opening), 0, answer.data, answer.size);
        undo_generation++;
    }
    // With no means to keep an original, nothing is replayed either.
    opening->reading.has_original = name;
    buffer_release(&answer);
    free(name);
}

// Returns whether the bytes go into the log.
static bool prepare_to_read(int fd, struct opening *opening, off_t position, size_t size) {
    IN_RUNTIME;
    struct logged_reading *reading = &opening->reading;
    struct stat file;
    if (reading->has_original && !reading->has_written)
        return false;
    // No real file has what a reconfiguring set-up writes.
    if (!S_ISREG(opening->status.st_mode) || opening->holds_contents || fstat(fd, &file) != 0 ||
        !file.st_size)
        return true;
    size_t left = position < file.st_size ? (size_t)(file.st_size - position) : 0;
    size = size < left ? size : left;
    if (reading->bytes_logged + size <= LOGGED_OF_A_FILE &&
        journal_answer_bytes() + size <= LOGGED_OF_ALL_FILES) {
        reading->bytes_logged += size;
        return true;
    }
    if (is_own_writing(opening))
        return false;
    if (!reading->has_written)
        mark_original(fd, opening, &file);
    return reading->has_written || !reading->has_original;
}

// The descriptor from which a replay reads what its log lacks, or -1 for the stand-in itself.
static int find_original(struct opening *opening) {
    struct logged_reading *reading = &opening->reading;
    if (!opening->stands_for || is_own_writing(opening))
        return -1;
    if (reading->has_original)
        return reading->original;
    IN_RUNTIME;
    struct original original = {.size = INT64_MAX};
    struct reader answer;
    char *path = NULL;
    if (file_call_recall(file_call_key_of("original", opening), &(long){0}, &answer)) {
        original = *READER_TAKE(&answer, struct original);
        path = files_real_path(answer.at);
    }
    if (reading->original > 0)
        close(reading->original);
    reading->original = originals_open(original.version, path ? path : opening->stands_for);
    if (reading->original < 0 && path)
        report_fatal("set-up has read %s, and cannot read it again: %s; put the file back", path,
                     strerror(errno));
    reading->original_size = original.size;
    reading->has_original = true;
    free(path);
    return reading->original;
}

static ssize_t read_real(int fd, void *bytes, size_t size, off_t offset) {
    return offset == AT_POSITION ? NEXT(read)(fd, bytes, size)
                                 : NEXT(pread)(fd, bytes, size, offset);
}

ssize_t set_up_read(int fd, struct opening *opening, void *bytes, size_t size, off_t offset) {
    bool is_seekable = S_ISREG(opening->status.st_mode);
    off_t position = !is_seekable            ? 0
                     : offset == AT_POSITION ? NEXT(lseek)(fd, 0, SEEK_CUR)
                                             : offset;
    uint64_t key = key_of_read(opening, position, size);
    struct reader answer;
    long got;
    int original;
    if (journal_is_revising && opening->pipe)
        journal_forget_answers(key);
    if ((opening->reading.is_from_log = file_call_recall(key, &got, &answer))) {
        memcpy(bytes, answer.at, answer.left);
    } else if ((opening->flags & O_ACCMODE) != O_WRONLY &&
               (original = find_original(opening)) >= 0) {
        off_t left = opening->reading.original_size - position;
        got = NEXT(pread)(original, bytes,
                          left < (off_t)size ? (size_t)(left > 0 ? left : 0) : size, position);
    } else {
        bool is_logged = journal_takes_more() && prepare_to_read(fd, opening, position, size);
        got = read_real(fd, bytes, size, offset);
        return file_call_remember(is_logged ? key : 0, got, bytes, (size_t)got);
    }
    if (got > 0 && offset == AT_POSITION && is_seekable)
        NEXT(lseek)(fd, got, SEEK_CUR);
    return got;
}

void set_up_reads_match_size(int fd, const struct opening *opening) {
    if (!S_ISREG(opening->status.st_mode) || !set_up_reads_concern(opening))
        return;
    IN_RUNTIME;
    uint64_t key = file_call_key_of("size", opening);
    struct stat file;
    long size;
    if (file_call_recall(key, &size, NULL) && opening->stands_for)
        stand_in_resize(fd, size);
    else if (fstat(fd, &file) == 0)
        file_call_remember(key, file.st_size, NULL, 0);
}

int set_up_reads_map(int fd, struct opening *opening, off_t offset, size_t size) {
    if (!set_up_reads_concern(opening))
        return -1;
    set_up_reads_match_size(fd, opening);
    IN_RUNTIME;
    uint64_t key = hash_mix(key_of_read(opening, offset, size), hash_text("map"));
    struct reader answer;
    if (file_call_recall(key, &(long){0}, &answer)) {
        int writer = opening->stands_for ? saved_files_open_again(fd, O_WRONLY) : -1;
        copy_to_file((struct file_place){writer, offset}, answer.at, answer.left);
        close(writer);
        return -1;
    }
    struct stat file;
    if (!journal_takes_more() || (opening->stands_for && !opening->holds_contents) ||
        fstat(fd, &file) != 0)
        return find_original(opening);
    off_t left = file.st_size > offset ? file.st_size - offset : 0;
    size_t used = (off_t)size < left ? size : (size_t)left;
    // All of a large mapping is too much for the log, even after a write.
    if (used > LOGGED_OF_A_FILE && !is_own_writing(opening)) {
        mark_original(fd, opening, &file);
    } else if (prepare_to_read(fd, opening, offset, used)) {
        char *bytes = checked_calloc(used + 1, 1);
        ssize_t got = copy_from_file((struct file_place){fd, offset}, bytes, used);
        file_call_remember(key, 0, bytes, got > 0 ? (size_t)got : 0);
        free(bytes);
    }
    return -1;
}
