// What a program sets with omp_set_num_threads and its kin. Set-up runs in every process and may
// follow a new environment, so a checkpoint holds only what has changed since.
#include "base/context.h"
#include "process/process.h"
#include "process/team_data.h"

#include <dlfcn.h>
#include <stdio.h>

// Checkpoints in files hold these numbers.
enum { THREADS, DYNAMIC, LEVELS, SCHEDULE, DEVICE, TEAMS, THREADS_OF_TEAMS, SETTINGS };

// Each has a function omp_get_X and a function omp_set_Y.
static const char *const names[SETTINGS][2] = {
    [THREADS] = {"max_threads", "num_threads"},
    [DYNAMIC] = {"dynamic", "dynamic"},
    [LEVELS] = {"max_active_levels", "max_active_levels"},
    [SCHEDULE] = {"schedule", "schedule"},
    [DEVICE] = {"default_device", "default_device"},
    [TEAMS] = {"max_teams", "num_teams"},
    [THREADS_OF_TEAMS] = {"teams_thread_limit", "teams_thread_limit"}};

struct setting {
    int64_t which;
    int value, chunk; // only a schedule has a chunk
};

static struct setting after_set_up[SETTINGS];
static bool knows_set_up;

// Null in an older library.
static void *function_of(int64_t which, bool sets) {
    char name[64];
    snprintf(name, sizeof name, "omp_%s_%s", sets ? "set" : "get", names[which][sets]);
    return dlsym(team_data_openmp(), name);
}

static struct setting get(int64_t which) {
    struct setting now = {.which = which};
    void *function = function_of(which, false);
    if (function && which == SCHEDULE)
        ((void (*)(int *, int *))function)(&now.value, &now.chunk);
    else if (function)
        now.value = ((int (*)(void))function)();
    return now;
}

static bool are_equal(struct setting a, struct setting b) {
    return a.value == b.value && a.chunk == b.chunk;
}

static void set(struct setting wanted) {
    void *function = are_equal(get(wanted.which), wanted) ? NULL : function_of(wanted.which, true);
    if (function && wanted.which == SCHEDULE)
        ((void (*)(int, int))function)(wanted.value, wanted.chunk);
    else if (function)
        ((void (*)(int))function)(wanted.value);
}

// A thread in a parallel region has settings of its own, which end with the region.
static bool are_in_reach(void) {
    return !context_in_openmp() && team_data_openmp();
}

void openmp_settings_note_set_up(void) {
    knows_set_up = are_in_reach();
    for (int which = 0; knows_set_up && which < SETTINGS; which++)
        after_set_up[which] = get(which);
}

// LLVM's library reads the environment at its first call, which must be left to the program.
static bool starts_lazily(void) {
    return dlsym(team_data_openmp(), "__kmpc_fork_call");
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    (void)landmarks;
    if (!are_in_reach() || (!process_is_past_set_up && starts_lazily()))
        return;
    for (int which = 0; which < SETTINGS; which++) {
        struct setting now = get(which);
        if (!knows_set_up || !are_equal(now, after_set_up[which]))
            buffer_append(image, &now, sizeof now);
    }
}

// Ahead of the restore of the team, whose size follows from these.
static void prepare(struct reader saved, bool replaying) {
    (void)replaying;
    if (!are_in_reach())
        return;
    for (int which = 0; knows_set_up && which < SETTINGS; which++)
        set(after_set_up[which]);
    while (saved.left) {
        const struct setting *setting = READER_TAKE(&saved, struct setting);
        if ((uint64_t)setting->which < SETTINGS)
            set(*setting);
    }
}

const struct provider openmp_settings_provider = {
    .tag = "openmp", .save = save, .prepare = prepare};
