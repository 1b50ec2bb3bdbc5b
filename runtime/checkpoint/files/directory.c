#include "checkpoint/files/directory.h"

#include "base/context.h"
#include "base/map.h"
#include "checkpoint/files/exits.h"
#include "files/originals.h"
#include "files/undo.h"
#include "files/write_guard.h"
#include "job/ending.h"
#include "job/job.h"
#include "job/record.h"
#include "state/files.h"
#include "state/modules.h"
#include "ulfm/team.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct directory directory;

static struct job_file current; // on rank 0
static char *local_root;

static struct path_text own_path(void) {
    struct path_text path;
    char *real = files_real_path(settings.dir);
    snprintf(path.text, sizeof path.text, "%.*s", PATH_MAX, real);
    free(real);
    return path;
}

static bool has_checkpoints(const char *path) {
    struct buffer listings = {0};
    catalog_list(path, &listings);
    bool found = false;
    BUFFER_EACH(&listings, const struct listing, listing)
        found |= listing->standing < PARTIAL;
    buffer_release(&listings);
    return found;
}

static bool starts_afresh(const struct job_file *found, bool is_relaunch) {
    return !is_relaunch && (settings.fresh || (found->has_finished && !settings.resume_from &&
                                               !settings.reconfigure));
}

bool directory_promises_resume(void) {
    if (!settings.dir)
        return false;
    if (settings.local_dir && !local_root)
        local_root = files_real_path(settings.local_dir);
    struct path_text path = own_path();
    job_file_read(path.text, &current, &(struct problem){0});
    bool is_relaunch = RECORD_GET(has_opened_dir);
    return is_relaunch ||
           (!starts_afresh(&current, false) &&
            (has_checkpoints(path.text) || has_checkpoints(directory_on_node(current.job).text)));
}

const struct job_file *directory_job_to_resume(void) {
    return directory_promises_resume() && current.job ? &current : NULL;
}

static uint64_t random_id(void) {
    uint64_t id;
    if (getrandom(&id, sizeof id, 0) != sizeof id)
        report_fatal("cannot get random bytes: %s", strerror(errno));
    return id | 1;
}

static struct lock lock_on(const char *path) {
    const char *record = getenv(RECORD_VARIABLE);
    return (struct lock){.directory = path,
                         .family = record ? hash_text(record) | 1 : random_id(),
                         .has_one_life = !settings.spares};
}

bool directory_is_in_use(void) {
    struct path_text path = own_path();
    struct lock lock = lock_on(path.text);
    return lock_is_held_by_other(&lock);
}

static bool take_lock(void) {
    const char *path = directory.path.text;
    directory.lock = lock_on(path);
    struct problem why = {0};
    int error = catalog_make_directory(path);
    if (error)
        problem_set(&why, "%s", strerror(error));
    enum lock_outcome outcome = error ? LOCK_UNWRITABLE : lock_take(&directory.lock, &why);
    if (outcome == LOCK_HELD_BY_OTHER)
        report_fatal("another job, with %s, is using %s; wait for it to end, or give this job "
                     "another --dir",
                     why.text, path);
    if (outcome == LOCK_UNWRITABLE)
        report_warning(true,
                       "cannot write to %s: %s; the job goes on, and puts no checkpoints there",
                       path, why.text);
    return outcome == LOCK_TAKEN;
}

// Whether two paths stand to each other as two others do.
static bool are_placed_alike(const char *home, const char *folder, const char *other_home,
                             const char *other_folder) {
    const char *pairs[2][2] = {{home, folder}, {other_home, other_folder}};
    for (int i = 0; i < 2; i++) {
        const char **pair = pairs[i];
        size_t shared = 0;
        for (size_t at = 0;; at++) {
            if (strchr("/", pair[0][at]) && strchr("/", pair[1][at]))
                shared = at;
            if (!pair[0][at] || pair[0][at] != pair[1][at])
                break;
        }
        pair[0] += shared;
        pair[1] += shared;
    }
    return strcmp(pairs[0][0], pairs[1][0]) == 0 && strcmp(pairs[0][1], pairs[1][1]) == 0;
}

// The job's files are where it was first started, unless they have come along with the checkpoints.
static void choose_home(void) {
    const struct job_file *found = &directory.found;
    if (!realpath(directory.path.text, current.directory))
        current.directory[0] = '\0';
    snprintf(directory.home, sizeof directory.home, "%s", files_home());
    bool has_come_along =
        strcmp(found->directory, current.directory) != 0 &&
        are_placed_alike(found->home, found->directory, directory.home, current.directory);
    bool goes_back = directory.may_resume && *found->home &&
                     strcmp(found->home, directory.home) != 0 && !has_come_along &&
                     access(found->home, X_OK) == 0 && has_checkpoints(directory.path.text);
    if (goes_back) {
        memcpy(directory.first_home, found->home, sizeof directory.first_home);
        report_say("the job was started in %s, and goes on with its files there", found->home);
    }
    memcpy(current.home, goes_back ? directory.first_home : directory.home, sizeof current.home);
}

struct path_text directory_undo_folder(void) {
    return directory.undo_folder;
}

static bool has_served_a_job(const char *undo_folder) {
    (void)undo_folder;
    return directory.found.job || has_checkpoints(directory.path.text);
}

static void take_over(void) {
    if (settings.fresh && settings.resume_from)
        report_fatal("--fresh removes the checkpoint that --resume-from names; give one of them");
    if (settings.fresh && settings.reconfigure)
        report_fatal(
            "--fresh removes the checkpoint that --reconfigure goes on from; give one of them");
    directory.path = own_path();
    directory.last_alive = lock_last_beat(directory.path.text);
    directory.is_writable = take_lock();
    lock_tend(&directory.lock, directory_check_hold);
    struct problem damage = {0};
    job_file_read(directory.path.text, &directory.found, &damage);
    if (problem_found(&damage))
        report_warning(true, "%s; the job goes on without it, and without node-local checkpoints",
                       damage.text);
    directory.undo_folder = catalog_own_path(directory.path.text, UNDO_FOLDER, has_served_a_job);
    directory.is_relaunch = RECORD_GET(has_opened_dir);
    directory.may_resume = !starts_afresh(&directory.found, directory.is_relaunch);
    directory.had_job = directory.found.job && directory.may_resume;
    directory.wanted = directory.is_relaunch ? 0 : settings.resume_from;
    directory.set_aside = RECORD_GET(set_aside);
    directory.launch = random_id();
    if (!directory.may_resume && !settings.fresh)
        report_say("the job in %s has finished, so this one starts from the beginning",
                   directory.path.text);
    if (!directory.may_resume && directory.is_writable)
        catalog_clear(directory.path.text);
    if (!directory.had_job) {
        directory.former_job = directory.found.job;
        directory.found = (struct job_file){.job = random_id()};
    }
    current = (struct job_file){
        .saves_all = modules_save_all, .job = directory.found.job, .launch = directory.launch};
    choose_home();
}

// Cuts the last name off a path, and returns it. What is left may be empty, for the working
// directory.
static const char *take_name(char *path, char name[NAME_MAX + 1]) {
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        path[--end] = '\0';
    char *slash = strrchr(path, '/'), *start = slash ? slash + 1 : path;
    snprintf(name, NAME_MAX + 1, "%.*s", NAME_MAX, start);
    *start = '\0';
    return name;
}

static bool is_the_directory(const char *path) {
    struct stat one, other;
    return stat(*path ? path : ".", &one) == 0 && stat(directory.path.text, &other) == 0 &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

static struct path_text path_in_directory(const char *name) {
    struct path_text path;
    snprintf(path.text, sizeof path.text, "%.*s/%.100s", PATH_MAX, directory.path.text, name);
    return path;
}

// Other processes go by these names while the job runs.
static bool must_keep_name(const char *name) {
    char lock[64];
    snprintf(lock, sizeof lock, LOCK_PREFIX "%" PRIu64, directory.lock.number);
    return strcmp(name, lock) == 0 ||
           strcmp(name, strrchr(directory.undo_folder.text, '/') + 1) == 0;
}

static void free_name(const char *name, bool is_folder) {
    struct path_text path = path_in_directory(name);
    if (must_keep_name(name))
        report_fatal("the program writes to %s, which is Resil's own; give the job another --dir",
                     path.text);
    if (catalog_is_name(name) && !is_folder)
        catalog_share_names(directory.path.text);
    // The program has seen the folder, and has taken it for one of its own.
    if (catalog_is_name(name) && catalog_give_way(path.text) && is_folder)
        mkdir(path.text, 0777);
    if ((strcmp(name, JOB_FILE_NAME) == 0 && job_file_is_at(path.text)) ||
        (strcmp(name, RECORD_LINK) == 0 && record_is_link(path.text)))
        catalog_take_second_name(path.text);
}

// Before the program makes a file or folder: moves Resil's own of that name out of its way.
static void give_way(const char *path) {
    if (!directory.is_writable || !strchr(path, '-'))
        return;
    IN_RUNTIME;
    int error = errno;
    char rest[PATH_MAX], name[NAME_MAX + 1];
    snprintf(rest, sizeof rest, "%s", path);
    for (int depth = 0; depth < 2 && *take_name(rest, name); depth++)
        if ((catalog_is_name(name) || strncmp(name, "resil-", strlen("resil-")) == 0) &&
            is_the_directory(rest))
            free_name(name, depth > 0);
    errno = error;
}

// Unlike the monotonic clock, this one runs on while the machine sleeps.
static int64_t coarse_milliseconds(void) {
    struct timespec now;
    NEXT(clock_gettime)(CLOCK_REALTIME_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static _Atomic int64_t seen_intact;

void directory_check_hold(void) {
    static FAST_THREAD_LOCAL bool is_ending; // and may write its message to a file
    IN_RUNTIME;
    int error = errno;
    int64_t now = coarse_milliseconds();
    if (!is_ending && lock_is_lost(&directory.lock)) {
        is_ending = true;
        seen_intact = 0;
        ending_lose_lock(directory.path.text);
    }
    seen_intact = is_ending ? 0 : now;
    errno = error;
}

static void check_hold_if_due(void) {
    enum { TRUSTED_MILLISECONDS = 1000 };
    if (llabs(coarse_milliseconds() - seen_intact) >= TRUSTED_MILLISECONDS)
        directory_check_hold();
}

// A job that has stood still may first notice something else than the loss of its lock.
static void check_before_ending(const char *message) {
    (void)message;
    guard_write();
}

bool directory_open(void) {
    if (job.rank == 0)
        take_over();
    struct directory first = directory;
    if (PMPI_Bcast(&first, sizeof first, MPI_BYTE, 0, team.everyone) != MPI_SUCCESS)
        return false;
    first.is_used = true;
    first.lock.directory = directory.path.text;
    directory = first;
    catalog_refresh(directory.path.text);
    write_guard = check_hold_if_due;
    undo_before_creation = give_way;
    ending_add_check(check_before_ending);
    if (*directory.first_home && strcmp(files_home(), directory.home) == 0) {
        if (chdir(directory.first_home) != 0)
            report_fatal("cannot go to %s, where the job was started: %s; every node must reach it",
                         directory.first_home, strerror(errno));
        files_set_home(directory.first_home);
    }
    if (directory.had_job)
        files_add_former_home(directory.found.home);
    return true;
}

static void write_job_file(struct job_file *file) {
    int error = job_file_write(directory.path.text, file);
    if (error)
        report_warning(true, "cannot write %s/" JOB_FILE_NAME ": %s", directory.path.text,
                       strerror(error));
}

void directory_note_start(uint64_t number, uint64_t launch) {
    guard_write();
    directory_tend();
    if (job.rank != 0)
        return;
    lock_note_start(&directory.lock);
    current.resumed_number = number;
    current.resumed_launch = launch;
    if (directory.is_writable) {
        if (!number && !directory.is_relaunch)
            catalog_remove_folder(directory_undo_folder().text, UNDO_PREFIX);
        if (!number)
            catalog_remove_folder(directory_undo_folder().text, ORIGINAL_PREFIX);
        write_job_file(&current);
        exits_forget();
        record_link(directory.path.text, true);
    }
    RECORD_SET(resumed_from, number);
    RECORD_SET(has_opened_dir, true);
}

// With spares, the job outlives its rank 0.
void directory_tend(void) {
    if (directory.is_used && (job.rank == 0 || (job.rank == 1 && settings.spares)))
        lock_tend(&directory.lock, directory_check_hold);
}

void directory_stop_tending(void) {
    if (job.rank != 0)
        lock_stop_tending();
}

void directory_close(void) {
    if (job.rank != 0 || !directory.is_writable)
        return;
    lock_stop_tending();
    directory_check_hold();
    record_link(directory.path.text, false);
    lock_release(&directory.lock);
}

bool directory_has_finished(void) {
    struct job_file file;
    job_file_read(directory.path.text, &file, &(struct problem){0});
    return file.has_finished && file.launch == directory.launch;
}

void directory_note_finish(void) {
    struct job_file file;
    job_file_read(directory.path.text, &file, &(struct problem){0});
    file.has_finished = true;
    if (file.launch == directory.launch)
        write_job_file(&file);
}

struct path_text directory_on_node(uint64_t job_id) {
    struct path_text path = {""};
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    if (local_root && job_id)
        snprintf(path.text, sizeof path.text, "%.*s/resil-%016" PRIx64 "/%s", PATH_MAX, local_root,
                 job_id, host);
    return path;
}

void directory_remove_on_node(uint64_t job_id) {
    struct path_text path = directory_on_node(job_id);
    if (!*path.text)
        return;
    catalog_clear(path.text);
    rmdir(path.text);
    *strrchr(path.text, '/') = '\0';
    rmdir(path.text);
}

struct path_text directory_undo_log(int rank) {
    struct path_text path = directory_undo_folder();
    catalog_refresh(path.text);
    size_t used = strlen(path.text);
    snprintf(path.text + used, sizeof path.text - used, "/" UNDO_PREFIX "%d", rank);
    return path;
}
