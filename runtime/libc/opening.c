#include "libc/opening.h"

#include "base/map.h"
#include "base/numbers.h"
#include "checkpoint/files/directory.h"
#include "files/copy.h"
#include "files/saved_files.h"
#include "files/touches.h"
#include "files/undo.h"
#include "files/write_guard.h"
#include "reconfigure/set_up_files.h"
#include "state/files.h"
#include "state/modules.h"
#include "store/journal.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A path that is opened to append in every iteration is looked up once.
struct appended_file {
    ino_t inode;
    struct claims claims;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map appended = MAP_OF(struct appended_file);
static uint64_t appended_generation;
// With no log to answer for them, the stand-ins that have been written are kept, by their paths.
static struct map unanswered = MAP_OF(int);

static bool is_entropy(const char *path) {
    return strcmp(path, "/dev/urandom") == 0 || strcmp(path, "/dev/random") == 0;
}

static bool is_nameless(int flags) {
    return (flags & O_TMPFILE) == O_TMPFILE;
}

// The program's descriptor that a path such as /dev/stdin or /dev/fd/5 leads to, or -1.
static int descriptor_named(const char *path) {
    static const char *const standard[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (strcmp(path, standard[fd]) == 0)
            return fd;
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        char *end;
        long fd = strncmp(path, folders[i], strlen(folders[i]))
                      ? -1
                      : strtol(path + strlen(folders[i]), &end, 10);
        if (fd >= 0 && !*end)
            return (int)fd;
    }
    return -1;
}

static struct opening *stream_named(const char *path, int flags) {
    struct opening *opening = descriptors_find(descriptor_named(path));
    bool is_stream =
        opening && (opening->kind == OPENING_STANDARD || opening->kind == OPENING_PIPE);
    return is_stream && !(opening->flags & O_ACCMODE) == !(flags & O_ACCMODE) ? opening : NULL;
}

static void use_stand_in(struct open_plan *plan, int stand_in) {
    plan->stand_in = stand_in;
    plan->directory = AT_FDCWD;
    plan->path = strcpy(plan->room, files_link_to(stand_in).text);
    plan->flags = saved_files_lasting_flags(plan->flags) | (plan->flags & O_TRUNC);
}

// A library may need the device itself, and a directory may serve calls that the log lacks.
static void plan_by_answer(struct open_plan *plan) {
    mode_t mode = plan->answer.mode;
    struct stat now;
    bool is_real = (S_ISCHR(mode) || S_ISDIR(mode)) &&
                   fstatat(plan->directory, plan->path, &now, 0) == 0 &&
                   (now.st_mode & S_IFMT) == (mode & S_IFMT);
    if (is_real)
        plan->flags &= ~(O_CREAT | O_EXCL);
    else
        use_stand_in(plan, stand_in_create(S_ISREG(mode) ? plan->answer.size : 0));
}

static int copy_as_stand_in(const struct open_plan *plan, const struct stat *real) {
    int access = plan->flags & O_ACCMODE;
    int stand_in = stand_in_create(plan->flags & O_TRUNC ? 0 : real->st_size);
    int fd = access == O_RDWR && !(plan->flags & O_TRUNC)
                 ? openat(plan->directory, plan->path, O_RDONLY | O_CLOEXEC)
                 : -1;
    if (fd >= 0) {
        copy_between_files((struct file_place){fd, 0}, (struct file_place){stand_in, 0}, INT64_MAX,
                           &(uint64_t){0});
        close(fd);
    }
    return stand_in;
}

static void plan_without_answer(struct open_plan *plan) {
    char *absolute = files_absolute_path(plan->full.text);
    uint64_t key = hash_text(absolute) | 1;
    free(absolute);
    struct stat real = {.st_mode = S_IFREG};
    bool exists = fstatat(plan->directory, plan->path, &real, 0) == 0;
    pthread_mutex_lock(&lock);
    int *kept = map_find(&unanswered, key);
    if (!kept && opening_effect(plan->flags) == CHANGES && (exists || (plan->flags & O_CREAT)) &&
        !S_ISCHR(real.st_mode) && !S_ISDIR(real.st_mode))
        *(kept = map_insert(&unanswered, key, NULL)) = copy_as_stand_in(plan, &real);
    if (kept && journal_is_revising)
        set_up_files_note_written(plan->full.text, *kept);
    if (kept)
        use_stand_in(plan, fcntl(*kept, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    pthread_mutex_unlock(&lock);
}

// A reconfiguring set-up writes anew what the first one began empty, and may read it back.
static void revise_answer(struct open_plan *plan) {
    struct reader rest;
    if (is_nameless(plan->flags) || set_up_files_stand_in(plan->full.text) >= 0 ||
        !answer_foresee_success(plan->key, &rest))
        return;
    const struct open_answer *old = READER_TAKE(&rest, struct open_answer);
    if (S_ISREG(old->mode) && !old->size && (plan->flags & O_ACCMODE) != O_RDONLY) {
        journal_withhold_answer(plan->key);
        plan->flags |= O_CREAT | O_TRUNC;
    } else if (S_ISREG(old->mode) && (plan->flags & O_ACCMODE) != O_WRONLY) {
        set_up_files_note_replayed(plan->full.text);
    }
}

static enum open_verdict plan_held_back(struct open_plan *plan) {
    long result = 0;
    struct reader answer;
    if (is_nameless(plan->flags)) {
        plan->directory = AT_FDCWD;
        plan->path = access(plan->full.text, W_OK) == 0 ? plan->full.text : P_tmpdir;
    }
    if (journal_is_revising)
        revise_answer(plan);
    bool is_answered = file_call_recall(plan->key, &result, &answer);
    if (!is_answered)
        file_call_recall_format_1("open", &result);
    if (result < 0 && journal_is_revising && (plan->flags & O_ACCMODE) == O_RDONLY) {
        int error = errno;
        set_up_files_note_missing(plan->full.text);
        errno = error;
    }
    if (result < 0)
        return OPEN_FAILS;
    if (is_answered)
        plan->answer = *READER_TAKE(&answer, struct open_answer);
    if (is_answered && !is_nameless(plan->flags))
        plan_by_answer(plan);
    else if (!is_nameless(plan->flags))
        plan_without_answer(plan);
    return OPEN_FOR_PROGRAM;
}

static bool only_appends(const struct open_plan *plan) {
    return (plan->given_flags & (O_APPEND | O_TRUNC | O_EXCL | O_PATH)) == O_APPEND &&
           (plan->given_flags & O_ACCMODE) != O_RDONLY;
}

static void forget_unanswered(void) {
    size_t cursor = 0;
    for (const int *fd; (fd = map_next(&unanswered, &cursor));)
        close(*fd);
    map_release(&unanswered);
}

static void plan_live(struct open_plan *plan) {
    plan->generation = undo_generation;
    if (only_appends(plan) || unanswered.count) {
        pthread_mutex_lock(&lock);
        forget_unanswered();
        const struct appended_file *known = map_find(&appended, hash_text(plan->full.text) | 1);
        plan->is_remembered =
            known && appended_generation == plan->generation && only_appends(plan);
        plan->last_inode = known ? known->inode : 0;
        plan->claims = plan->is_remembered ? known->claims : (struct claims){0};
        pthread_mutex_unlock(&lock);
    }
    if (plan->is_remembered)
        return;
    touches_note(plan->full.text, TOUCH_READ);
    plan->creates = undo_note_open(plan->full.text, plan->flags);
}

// Drivers and their libraries must find the kernel as it is now.
static bool is_librarys_own(const struct module *caller, const char *path) {
    return caller->class != MODULE_PROGRAM && caller->class != MODULE_CXX &&
           files_is_of_kernel(path) && !is_entropy(path) && descriptor_named(path) < 0;
}

enum open_verdict opening_prepare(struct open_plan *plan, const struct module *caller,
                                  int directory, const char *path, int flags) {
    memset(plan, 0, offsetof(struct open_plan, room));
    if (!caller || is_librarys_own(caller, path))
        return OPEN_FOR_SYSTEM;
    IN_RUNTIME;
    plan->directory = directory;
    plan->path = file_call_own_path(plan->given_path = path, plan->room);
    plan->flags = plan->given_flags = flags;
    plan->caller = caller;
    if (*path == '/' && (plan->same_as = stream_named(plan->path, flags))) {
        plan->same_as->references++;
        return OPEN_FOR_PROGRAM;
    }
    plan->full = file_call_full_path(*path ? directory : AT_FDCWD, *path ? plan->path : ".");
    // The room may be needed for a stand-in.
    if (plan->full.text == plan->room)
        plan->full.text = plan->full.owned = strdup(plan->room);
    plan->key = file_call_key("open", path);
    if (!file_calls_are_held_back()) {
        plan_live(plan);
        if (opening_effect(flags) == CHANGES)
            guard_write();
        return OPEN_FOR_PROGRAM;
    }
    enum open_verdict verdict = plan_held_back(plan);
    if (verdict == OPEN_FAILS)
        file_call_free_path(&plan->full);
    return verdict;
}

static bool seems_new(int fd) {
    struct stat file;
    return fstat(fd, &file) == 0 && !file.st_size &&
           nanoseconds_of(file.st_ctim) == nanoseconds_of(file.st_mtim);
}

static void conclude_live(const struct open_plan *plan, int fd, struct opening *opening) {
    const struct stat *file = &opening->status;
    if (!S_ISREG(file->st_mode))
        return;
    // Another rank has taken the file away meanwhile, and this call may have made a new one.
    bool is_other = plan->is_remembered && plan->last_inode != file->st_ino;
    if (plan->creates || (is_other && (plan->flags & O_CREAT) && seems_new(fd)))
        undo_note_new_file(plan->full.text, file, plan->creates);
    opening->claims = plan->is_remembered && !is_other ? plan->claims : undo_conclude_open();
    claims_describe_opening(opening->claims, plan->given_flags);
    if (is_other)
        undo_generation++;
    if (is_other || !only_appends(plan))
        return;
    opening->generation = plan->generation;
    opening->free_from = UINT64_MAX;
    opening->is_past_notes = true;
    if (plan->is_remembered)
        return;
    pthread_mutex_lock(&lock);
    if (appended_generation != plan->generation)
        map_release(&appended);
    appended_generation = plan->generation;
    *(struct appended_file *)map_insert(&appended, hash_text(plan->full.text) | 1, NULL) =
        (struct appended_file){file->st_ino, opening->claims};
    pthread_mutex_unlock(&lock);
}

static void describe(const struct open_plan *plan, struct opening *opening) {
    opening->is_entropy = S_ISCHR(opening->status.st_mode) && is_entropy(plan->given_path);
    opening->is_nameless = is_nameless(plan->flags);
    // What a reconfiguring set-up opens anew must match none of the old answers.
    uint64_t launch = journal_is_revising ? directory.launch : 0;
    opening->key = plan->answer.key ? plan->answer.key : hash_mix(launch, opening->serial);
    if (plan->answer.key) {
        opening->status.st_mode = plan->answer.mode;
        opening->status.st_blksize = plan->answer.block_size;
    }
    opening->reading.began_empty = (plan->flags & O_ACCMODE) == O_RDWR && !opening->status.st_size;
    if (plan->stand_in) {
        opening->stands_for = files_absolute_path(plan->full.text);
        opening->holds_contents = !plan->answer.key;
    }
    if (plan->caller->is_shared_with_mpi && plan->caller->class == MODULE_SYSTEM)
        opening->hazard = "the library that has opened it keeps its state out of Resil's sight";
}

void opening_conclude(struct open_plan *plan, int fd) {
    IN_RUNTIME;
    int error = errno;
    if (plan->same_as) {
        if (fd >= 0)
            descriptors_attach(fd, plan->same_as, false);
        descriptors_release(plan->same_as);
        return;
    }
    struct open_answer answer = {0};
    if (fd >= 0) {
        struct opening *opening = descriptors_adopt(fd, plan->given_flags);
        describe(plan, opening);
        const struct stat *file = &opening->status;
        answer = (struct open_answer){opening->key, file->st_size, file->st_mode,
                                      (uint32_t)file->st_blksize};
        if (plan->generation)
            conclude_live(plan, fd, opening);
    }
    undo_conclude();
    if (plan->stand_in)
        close(plan->stand_in);
    file_call_free_path(&plan->full);
    errno = error;
    if (!plan->answer.key)
        file_call_remember(plan->key, fd < 0 ? -1 : 0, &answer, sizeof answer);
}
