#include "process/team_data.h"

#include "base/context.h"
#include "process/process.h"
#include "process/thread_data.h"
#include "state/thread_locals.h"

#include <dlfcn.h>
#include <stdatomic.h>

int team_data_at_head;

// Null until there is an OpenMP library, which may come with one that the program loads.
static void *library;
static int (*thread_number)(void);
static void (*run_in_parallel)(void (*body)(void *), void *argument, unsigned threads,
                               unsigned flags);

static atomic_int idle_threads;
static struct thread_data *members[TEAM_LIMIT];
static int size;

void team_data_count_threads(int change) {
    idle_threads += change;
}

void *team_data_openmp(void) {
    for (size_t i = 0; !run_in_parallel && i < module_count(); i++) {
        library = module_at(i)->loaded && module_at(i)->is_openmp
                      ? dlopen(module_at(i)->path, RTLD_LAZY | RTLD_NOLOAD)
                      : NULL;
        if (!library)
            continue;
        thread_number = (__typeof__(thread_number))dlsym(library, "omp_get_thread_num");
        run_in_parallel = (__typeof__(run_in_parallel))dlsym(library, "GOMP_parallel");
    }
    return run_in_parallel ? library : NULL;
}

void team_data_visit(void (*body)(void *), void *argument, int least) {
    if (!team_data_openmp())
        return;
    IN_PROGRAM;
    int known = idle_threads + 1;
    run_in_parallel(body, argument, (unsigned)(known > least ? known : least), 0);
}

void team_data_hand_in(int number) {
    if (number < TEAM_LIMIT)
        members[number] = thread_data_collect();
}

void team_data_take_back(void) {
    thread_data_apply();
}

static void hand_in(void *count) {
    team_data_hand_in(thread_number());
    atomic_fetch_add((atomic_int *)count, 1);
}

static void take_back(void *unused) {
    (void)unused;
    thread_data_apply();
}

static void list_members(int least) {
    atomic_int count = team_data_at_head;
    if (!context_in_openmp() && (least > 1 || (idle_threads && thread_data_may_exist())))
        team_data_visit(hand_in, (void *)&count, least);
    team_data_hand_in(0);
    size = count < 1 ? 1 : count < TEAM_LIMIT ? count : TEAM_LIMIT;
    thread_locals_forget();
    for (int number = 0; number < size; number++)
        thread_locals_add(&members[number]->blocks, (uint32_t)number);
}

static void survey(void) {
    list_members(1);
}

// Threads that hold nothing are left out, so that the next launch may have fewer.
static void save(struct buffer *image, const struct landmarks *landmarks) {
    int count = size;
    while (count && thread_data_is_empty(members[count - 1]))
        count--;
    for (int number = 0; number < count; number++)
        thread_data_save(image, members[number], landmarks);
}

static void prepare(struct reader saved, bool replaying) {
    (void)replaying;
    int count = 0;
    for (; saved.left; count++)
        reader_take_sized(&saved);
    list_members(count);
    if (size < count)
        report_fatal("the checkpoint holds the thread-local variables of %d threads, and OpenMP "
                     "gives %d; run with OMP_DYNAMIC=false and no lower OMP_THREAD_LIMIT",
                     count, size);
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)replaying;
    for (int number = 0; number < size; number++)
        thread_data_load(saved.left ? reader_take_sized(&saved) : saved, members[number],
                         landmarks);
    if (size > 1 && !context_in_openmp())
        team_data_visit(take_back, NULL, size);
    thread_data_apply();
}

static void each_location(struct reader saved, const struct location_visitor *visitor) {
    while (saved.left)
        thread_data_each_location(reader_take_sized(&saved), visitor);
}

const struct provider team_data_provider = {.tag = "team",
                                            .save = save,
                                            .prepare = prepare,
                                            .restore = restore,
                                            .each_location = each_location,
                                            .survey = survey};
