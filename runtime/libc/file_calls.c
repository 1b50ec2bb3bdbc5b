#include "libc/file_calls.h"

#include "files/children.h"
#include "files/mapped_changes.h"
#include "job/callers.h"
#include "reconfigure/set_up_files.h"
#include "replay/answers.h"
#include "state/files.h"
#include "store/journal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const struct module *file_call_begin(const void *caller, enum file_effect effect) {
    if (context.runtime_depth || !job_is_protected() || job_is_starting())
        return NULL;
    const struct module *module = caller_module(caller);
    bool is_programs =
        acts_for_program(caller) || (module && module->is_shared_with_mpi && context.main_thread &&
                                     !job_has_finished() && !foreign_is_trusted(module->name));
    if (is_programs)
        file_call_prepare(effect);
    return is_programs ? module : NULL;
}

uint64_t file_call_key(const char *call, const char *path) {
    if (journal_mode == JOURNAL_OFF)
        return 0;
    const char *former = files_former_home_of(path);
    const char *stored = former ? path + strlen(former) + strspn(path + strlen(former), "/")
                                : files_stored_path(path);
    uint64_t key = hash_mix(hash_text(call), hash_text(stored));
    if (journal_is_revising)
        set_up_files_expect(call, files_follow_home(path, (char[PATH_MAX]){0}), key);
    return key;
}

uint64_t file_call_key_of(const char *call, const struct opening *opening) {
    return journal_mode == JOURNAL_OFF || !opening->key ? 0
                                                        : hash_mix(hash_text(call), opening->key);
}

bool file_call_recall(uint64_t key, long *result, struct reader *rest) {
    struct reader answer;
    if (!key || !journal_has_answers() || !journal_read_answer(key, &answer))
        return false;
    const struct file_answer *outcome = READER_TAKE(&answer, struct file_answer);
    mapped_changes_pass(key);
    *result = outcome->result;
    if (outcome->result < 0)
        errno = (int)outcome->error;
    if (rest)
        *rest = answer;
    return true;
}

long file_call_remember(uint64_t key, long result, const void *rest, size_t size) {
    if (!key || !journal_takes_more())
        return result;
    int error = errno;
    struct file_answer outcome = {result, result < 0 ? error : 0};
    journal_write_answer(key, (struct reader){(const char *)&outcome, sizeof outcome},
                         (struct reader){rest, result < 0 ? 0 : size});
    mapped_changes_pass(key);
    errno = error;
    return result;
}

bool file_call_recall_format_1(const char *call, long *result) {
    struct {
        int result, error;
    } outcome = {0};
    bool is_open = strcmp(call, "open") == 0;
    if (!answer_replay(call, is_open ? &outcome.error : &outcome.result,
                       is_open ? sizeof(int) : sizeof outcome))
        return false;
    *result = is_open && outcome.error ? -1 : outcome.result;
    errno = outcome.error ? outcome.error : errno;
    return true;
}

bool file_call_holds_back(uint64_t key, const char *call, long *result) {
    if (!file_calls_are_held_back())
        return false;
    if (!file_call_recall(key, result, NULL) && !file_call_recall_format_1(call, result))
        *result = 0;
    return true;
}

const char *file_call_own_path(const char *path, char room[PATH_MAX]) {
    static const char prefix[] = "/proc/";
    char *rest;
    int stand_in = journal_is_revising ? set_up_files_stand_in(path) : -1;
    if (stand_in >= 0)
        return strcpy(room, files_link_to(stand_in).text);
    if (*path != '/')
        return path;
    if (strncmp(path, prefix, strlen(prefix)) != 0)
        return files_follow_home(path, room);
    long pid = strtol(path + strlen(prefix), &rest, 10);
    if (!pid || pid != children_own_shown_pid || (*rest && *rest != '/'))
        return path;
    snprintf(room, PATH_MAX, "/proc/self%s", rest);
    return room;
}

struct full_path file_call_full_path(int directory, const char *path) {
    if (*path == '/' || (directory == AT_FDCWD && *path))
        return (struct full_path){path, NULL};
    IN_RUNTIME;
    int error = errno;
    const struct opening *opening = descriptors_find(directory);
    struct buffer joined = {0};
    if (opening && opening->stands_for)
        buffer_print(&joined, "%s/%s", opening->stands_for, path);
    char *full = joined.data ? joined.data : files_path_at(directory, path);
    errno = error;
    return (struct full_path){full, full};
}

void file_call_free_path(struct full_path *path) {
    if (path->owned)
        free(path->owned);
}
