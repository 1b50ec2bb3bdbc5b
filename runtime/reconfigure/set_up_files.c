#include "reconfigure/set_up_files.h"

#include "base/context.h"
#include "base/map.h"
#include "base/numbers.h"
#include "checkpoint/files/fetching.h"
#include "files/copy.h"
#include "files/descriptors.h"
#include "files/inputs.h"
#include "files/streams.h"
#include "replay/answers.h"
#include "state/files.h"
#include "store/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct written {
    char *path;
    int stand_in;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t first_start, first_end;
static struct map written = MAP_OF(struct written);
static struct buffer missing;  // paths that the first set-up could not read, and that are there now
static bool has_unseen_writes; // by a child or a rename
static struct problem replayed; // the first file that the first set-up made, and this one has read

void set_up_files_begin(int64_t start, int64_t end) {
    first_start = start;
    first_end = end;
}

static uint64_t key_of(const char *path) {
    char *absolute = files_absolute_path(path);
    uint64_t key = hash_text(absolute) | 1;
    free(absolute);
    return key;
}

static bool is_among(const char *call, const char *calls) {
    const char *found = strstr(calls, call);
    return found && found[-1] == ' ' && found[strlen(call)] == ' ';
}

void set_up_files_expect(const char *call, const char *path, uint64_t key) {
    IN_RUNTIME;
    int error = errno;
    if (is_among(call, " system spawn fork rename renameat renameat2 "))
        has_unseen_writes = true;
    // Children run, since they may read the inputs, but they can change no file.
    if (is_among(call, " spawn fork wait ") || (*path && inputs_is_edited(path)))
        journal_forget_answers(key);
    else if (is_among(call, " open stat ") && set_up_files_stand_in(path) >= 0 &&
             answer_foresee_success(key, &(struct reader){0}))
        journal_withhold_answer(key);
    errno = error;
}

void set_up_files_note_written(const char *path, int stand_in) {
    pthread_mutex_lock(&lock);
    struct written *file = map_insert(&written, key_of(path), NULL);
    if (!file->path)
        *file = (struct written){files_absolute_path(path), stand_in};
    pthread_mutex_unlock(&lock);
}

int set_up_files_stand_in(const char *path) {
    IN_RUNTIME;
    pthread_mutex_lock(&lock);
    const struct written *file = *path && written.count ? map_find(&written, key_of(path)) : NULL;
    int stand_in = file ? file->stand_in : -1;
    pthread_mutex_unlock(&lock);
    return stand_in;
}

void set_up_files_note_replayed(const char *path) {
    struct stat file;
    bool exists = stat(path, &file) == 0;
    int64_t time = exists ? nanoseconds_of(file.st_mtim) : 0;
    pthread_mutex_lock(&lock);
    if (!exists || (time > first_start && time <= first_end))
        problem_set(&replayed, "%s", path);
    pthread_mutex_unlock(&lock);
}

void set_up_files_note_missing(const char *path) {
    if (access(path, R_OK) != 0)
        return;
    char *absolute = files_target_path(path);
    pthread_mutex_lock(&lock);
    buffer_append_sized(&missing, absolute, strlen(absolute) + 1);
    pthread_mutex_unlock(&lock);
    free(absolute);
}

// Another rank may have made such a file, so it cannot be taken for a new input.
static void list_missing(struct buffer *list) {
    for (struct reader rest = reader_of(&missing); rest.left;) {
        const char *path = reader_take_sized(&rest).at;
        if (inputs_is_changed_by_job((struct reader){0}, path))
            continue;
        buffer_print(list, "set-up has not read %s, which was missing when the job began",
                     files_stored_path(path));
        list->size++;
    }
    buffer_release(&missing);
}

static bool is_read_to_its_end(int fd) {
    char rest[64] = "";
    off_t position = lseek(fd, 0, SEEK_CUR) - file_streams_read_ahead(fd);
    ssize_t size = copy_from_file((struct file_place){fd, position}, rest, sizeof rest - 1);
    return size < (ssize_t)sizeof rest - 1 && (ssize_t)strspn(rest, " \t\r\n") >= size;
}

void set_up_files_check_open_inputs(struct problem *problem) {
    EACH_DESCRIPTOR(fd, opening) {
        if (opening->kind != OPENING_FILE || !S_ISREG(opening->status.st_mode) ||
            opening->stands_for || (opening->flags & O_ACCMODE) != O_RDONLY)
            continue;
        char *name = files_name_behind(files_link_to(fd).text);
        if (name && inputs_is_edited(name) && !is_read_to_its_end(fd))
            problem_set(problem,
                        "%s has changed, and set-up leaves it open and partly read for the loop; "
                        "put it back",
                        name);
        free(name);
    }
}

// The loop may have added to the real one.
static bool begins_alike(const struct written *file) {
    static char fresh[1 << 16], old[1 << 16];
    int real = open(file->path, O_RDONLY | O_CLOEXEC);
    bool is_alike = real >= 0;
    for (off_t at = 0, size = 1; is_alike && size > 0; at += size) {
        size = copy_from_file((struct file_place){file->stand_in, at}, fresh, sizeof fresh);
        is_alike = size <= 0 ||
                   (copy_from_file((struct file_place){real, at}, old, (size_t)size) == size &&
                    memcmp(old, fresh, (size_t)size) == 0);
    }
    if (real >= 0)
        close(real);
    return is_alike;
}

void set_up_files_judge(bool has_changes, struct problem *problem, struct buffer *list) {
    bool writes_otherwise = has_unseen_writes;
    size_t cursor = 0;
    for (struct written *file; (file = map_next(&written, &cursor)); free(file->path)) {
        if (begins_alike(file))
            continue;
        writes_otherwise = true;
        if (access(file->path, F_OK) != 0)
            continue;
        buffer_print(list, "set-up now writes %s otherwise, and the file stays as it is",
                     files_stored_path(file->path));
        list->size++;
    }
    map_release(&written);
    list_missing(list);
    has_changes = fetching_greatest(has_changes || inputs_have_edits());
    if (!fetching_greatest(writes_otherwise) || !problem_found(&replayed))
        return;
    if (has_changes) {
        problem_set(problem,
                    "set-up reads %.1000s, which it has made through another rank, a child or a "
                    "rename, and --reconfigure cannot make that file again",
                    replayed.text);
    } else {
        buffer_print(list, "set-up has read %s as its first run made it", replayed.text);
        list->size++;
    }
}
