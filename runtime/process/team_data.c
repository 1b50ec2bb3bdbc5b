#include "process/team_data.h"

#include "base/context.h"
#include "process/process.h"
#include "process/thread_data.h"
#include "recover/gathering.h"
#include "state/thread_locals.h"

#include <stdatomic.h>

// Null in a program without OpenMP.
extern int omp_get_thread_num(void) __attribute__((weak));
extern void GOMP_parallel(void (*body)(void *), void *argument, unsigned threads, unsigned flags)
    __attribute__((weak));

static atomic_int idle_threads;
static struct thread_data *members[TEAM_LIMIT];
static int size;

void team_data_count_threads(int change) {
    idle_threads += change;
}

void team_data_visit(void (*body)(void *), void *argument, int least) {
    IN_PROGRAM;
    int known = idle_threads + 1;
    GOMP_parallel(body, argument, (unsigned)(known > least ? known : least), 0);
}

void team_data_hand_in(int number) {
    if (number < TEAM_LIMIT)
        members[number] = thread_data_collect();
}

void team_data_take_back(void) {
    thread_data_apply();
}

static void hand_in(void *count) {
    team_data_hand_in(omp_get_thread_num());
    atomic_fetch_add((atomic_int *)count, 1);
}

static void take_back(void *unused) {
    (void)unused;
    thread_data_apply();
}

static bool may_visit(void) {
    return GOMP_parallel && context_has_openmp() && !context_in_openmp();
}

static void list_members(int least) {
    atomic_int count = gathering_size();
    if (may_visit() && (least > 1 || (idle_threads && thread_data_may_exist())))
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

static void audit(struct problem *problem) {
    if (idle_threads && !GOMP_parallel && thread_data_may_exist())
        problem_set(problem, "a library that was loaded with dlopen has OpenMP threads, whose "
                             "variables Resil cannot reach; link the program with -fopenmp");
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
    if (size > 1 && may_visit())
        team_data_visit(take_back, NULL, size);
    thread_data_apply();
}

static void each_location(struct reader saved, const struct location_visitor *visitor) {
    while (saved.left)
        thread_data_each_location(reader_take_sized(&saved), visitor);
}

const struct provider team_data_provider = {"team",  audit,         save,  prepare,
                                            restore, each_location, survey};
