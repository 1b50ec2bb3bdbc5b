// The provider of the threads in workers.h.
#include "base/thread.h"
#include "files/copy.h"
#include "files/descriptors.h"
#include "job/mpi_lock.h"
#include "process/process.h"
#include "process/team_data.h"
#include "process/worker_table.h"
#include "state/layout.h"
#include "state/thread_locals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <xxhash.h>

static const double patience_seconds = 10, settling_seconds = 0.02, nap_seconds = 1e-4;

// A thread that sleeps elsewhere, as in `sigwait`, is not saved: each process's set-up starts its
// own.
enum activity { RUNS, WAITS, SLEEPS_ELSEWHERE, HAS_ENDED };

// Its frames and its thread data follow, as two strings.
struct saved_worker {
    struct worker_facts facts;
    uint32_t index;
    uint16_t activity;
    uint16_t is_pinned;
    uint64_t canary;
};

static enum activity activities[WORKER_LIMIT];
static bool is_pinned[WORKER_LIMIT];

static enum activity look_at(const struct worker *worker) {
    static struct buffer text;
    char path[64];
    if (!worker->kernel_id)
        return RUNS;
    if (worker->is_held)
        return WAITS;
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", (int)worker->kernel_id);
    bool was_waiting = worker->is_waiting;
    text.size = 0;
    copy_whole_file(path, &text);
    const char *name_end = text.size ? memrchr(text.data, ')', text.size) : NULL;
    return !name_end                           ? HAS_ENDED
           : name_end[2] != 'S'                ? RUNS
           : was_waiting && worker->is_waiting ? WAITS
                                               : SLEEPS_ELSEWHERE;
}

// A restore would take the pipe from under it.
static bool reads_pipe(const struct worker *worker) {
    static struct buffer text;
    char path[64], *rest;
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", (int)worker->kernel_id);
    text.size = 0;
    copy_whole_file(path, &text);
    long call = strtol(text.data, &rest, 10);
    const struct opening *opening = rest != text.data && (call == SYS_read || call == SYS_readv)
                                        ? descriptors_find((int)strtol(rest, NULL, 16))
                                        : NULL;
    return opening && opening->pipe;
}

// One that has waited before is only passing through another call.
static bool is_left_alone(const struct worker *worker) {
    return !worker->facts.is_of_loop && !worker->facts.wait && !reads_pipe(worker);
}

static bool is_at_rest(struct worker *worker, enum activity activity, bool has_settled) {
    if (activity == WAITS || activity == HAS_ENDED)
        return true;
    bool may_run = !worker->facts.stack_size;
    if (is_left_alone(worker) && has_settled && (activity == SLEEPS_ELSEWHERE || may_run))
        worker->sleeps_elsewhere = true;
    return is_left_alone(worker) && worker->sleeps_elsewhere;
}

// A thread may wake another between two looks, so all must be found at rest twice, with no wake.
static void await_rest(void) {
    double start = context_now();
    uint64_t last_wakes = UINT64_MAX;
    workers_are_held = true;
    for (;;) {
        double waited = context_now() - start;
        uint64_t wakes = 0;
        bool are_at_rest = !mpi_lock_is_wanted();
        for (size_t i = 0; i < workers_used; i++) {
            if (!workers[i].exists)
                continue;
            activities[i] = look_at(&workers[i]);
            bool rests = is_at_rest(&workers[i], activities[i], waited > settling_seconds);
            if (activities[i] == RUNS || activities[i] == SLEEPS_ELSEWHERE)
                activities[i] = rests ? SLEEPS_ELSEWHERE : RUNS;
            are_at_rest &= rests;
            wakes += workers[i].wakes + (activities[i] == HAS_ENDED);
        }
        if ((are_at_rest && wakes == last_wakes) || waited > patience_seconds)
            return;
        last_wakes = are_at_rest ? wakes : UINT64_MAX;
        if (!are_at_rest)
            mpi_lock_lend(nap_seconds + waited / 10);
    }
}

static struct range frames_of(const struct worker_facts *facts) {
    return (struct range){facts->frames_start, (size_t)(facts->frames_end - facts->frames_start)};
}

// A thread of the program's set-up that keeps nothing from job to job is as good as the one that
// another build starts. Its first job leaves traces in its frames in any case.
static bool must_pin(struct worker *worker) {
    struct range frames = frames_of(&worker->facts);
    uint64_t digest = XXH3_64bits(frames.start, frames.size) | 1;
    bool keeps_time = worker->facts.wait->kind == WAIT_PAUSE || worker->facts.wait->is_timed;
    if (!worker->first_digest && worker->wakes)
        worker->first_digest = digest;
    worker->facts.keeps_state |=
        worker->first_digest && digest != worker->first_digest && !keeps_time;
    // A restore makes pipes anew, so one that waits for a descriptor must always be replaced.
    return worker->facts.wait->kind == WAIT_DESCRIPTOR || worker->facts.is_of_loop ||
           worker->facts.is_of_library || worker->facts.keeps_state;
}

static void pin_targets(struct range frames) {
    for (char **word = (char **)frames.start; (char *)word < frames.start + frames.size; word++) {
        const struct module *module = module_among_known(*word);
        if (module)
            layout_pin(module);
        else if (location_on_stack(*word))
            layout_pin_stack();
    }
}

static void survey(void) {
    // A head may take several scans, and a thread that has not come to rest is not awaited twice.
    bool has_given_up = false;
    for (size_t i = 0; workers_are_held && i < workers_used; i++)
        has_given_up |= workers[i].exists && activities[i] == RUNS;
    if (workers_used && !has_given_up)
        await_rest();
    for (size_t i = 0; i < workers_used; i++) {
        workers[i].has_passed_head = true;
        is_pinned[i] = workers[i].exists && activities[i] == WAITS && must_pin(&workers[i]);
        if (workers[i].exists && activities[i] == WAITS)
            thread_locals_add(&workers[i].data->blocks, TEAM_LIMIT + (uint32_t)i);
        if (!is_pinned[i])
            continue;
        pin_targets(frames_of(&workers[i].facts));
        // The frames above those are the C library's.
        layout_pin(module_among_known(NEXT(pthread_create)));
    }
}

static void audit(struct problem *problem) {
    if (mpi_lock_has_suspended()) {
        problem_set(
            problem,
            "a thread has stayed in an MPI call for %.0f s at the head of the loop; "
            "let it wait on a condition between iterations, or post its receive with MPI_Irecv",
            patience_seconds);
        return;
    }
    for (size_t i = 0; i < workers_used; i++) {
        const struct module *module = module_among_known(workers[i].facts.routine);
        if (!workers[i].exists || activities[i] != RUNS)
            continue;
        problem_set(problem,
                    "a thread that %s has started%s has not come to rest at the head of the loop "
                    "within %.0f s; %s",
                    module && module->class == MODULE_ADOPTED ? module->name : "the program",
                    workers[i].facts.is_of_loop ? " in the loop" : "", patience_seconds,
                    workers[i].facts.stack_size
                        ? "let it wait on a condition, a semaphore or a barrier, in `read` or "
                          "`poll`, sleep or yield"
                        : "start it before the loop, or end it in the iteration that starts it");
    }
}

// The compiler's guard against overflows, which frames hold a copy of.
static uint64_t canary(void) {
    uint64_t random;
    memcpy(&random, (const void *)getauxval(AT_RANDOM), sizeof random);
    return random & ~(uint64_t)UINT8_MAX;
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    for (size_t i = 0; i < workers_used; i++) {
        const struct worker *worker = &workers[i];
        if (!worker->exists || (activities[i] == HAS_ENDED && worker->facts.is_detached))
            continue;
        bool waits = activities[i] == WAITS;
        BUFFER_PUSH(image, struct saved_worker, worker->facts, (uint32_t)i, activities[i],
                    is_pinned[i], canary());
        struct range frames = waits ? frames_of(&worker->facts) : (struct range){0};
        buffer_append_sized(image, frames.start, frames.size);
        thread_data_save(image, waits ? worker->data : &(struct thread_data){0}, landmarks);
    }
}

struct entry {
    const struct saved_worker *saved;
    struct reader frames, data;
};

static struct entry take_entry(struct reader *section) {
    struct entry entry = {.saved = READER_TAKE(section, struct saved_worker)};
    entry.frames = reader_take_sized(section);
    entry.data = reader_take_sized(section);
    return entry;
}

static bool is_replaced(const struct saved_worker *saved) {
    return saved->facts.stack_size &&
           (saved->activity == HAS_ENDED ||
            (saved->activity == WAITS && (saved->is_pinned || layout_is_same())));
}

// The C library counts the waiting threads inside these objects.
static void forget_waiters(const struct wait *wait) {
    enum { ATTRIBUTE_BITS = 3, BARRIER_COUNT_AT = 2 };
    if (wait->kind == WAIT_CONDITION) {
        pthread_cond_t *condition = wait->object;
        unsigned attributes = condition->__data.__wrefs & ATTRIBUTE_BITS;
        memset(condition, 0, sizeof(pthread_cond_t));
        condition->__data.__wrefs = attributes;
        struct __pthread_mutex_s *mutex = &wait->mutex->__data;
        mutex->__lock = mutex->__owner = 0;
        mutex->__count = mutex->__nusers = 0;
    } else if (wait->kind == WAIT_SEMAPHORE) {
        int value = 0;
        sem_getvalue(wait->object, &value);
        sem_init(wait->object, false, (unsigned)value);
    } else if (wait->kind == WAIT_BARRIER) {
        pthread_barrier_init(wait->object, NULL,
                             ((const unsigned *)wait->object)[BARRIER_COUNT_AT]);
    }
}

static void *give_result(void *result) {
    return result;
}

static void replace(struct entry entry) {
    struct worker_facts facts = entry.saved->facts;
    struct buffer frames = {0};
    buffer_append(&frames, entry.frames.at, entry.frames.left);
    BUFFER_EACH(&frames, uint64_t, word)
        if (*word == entry.saved->canary)
            *word = canary();
    if (entry.saved->activity == HAS_ENDED) {
        facts.routine = give_result;
        facts.argument = facts.result;
    }
    struct worker *worker = &workers[entry.saved->index];
    int error = workers_start_at(entry.saved->index, facts, frames.size ? frames.data : NULL);
    if (error)
        report_fatal("cannot start a thread of the program again: %s; raise `ulimit -u`",
                     strerror(error));
    while (worker->frames)
        thread_sleep(nap_seconds);
    if (frames.size)
        thread_locals_add(&worker->data->blocks, TEAM_LIMIT + entry.saved->index);
    buffer_release(&frames);
}

static void prepare(struct reader section, bool replaying) {
    (void)replaying;
    bool stays[WORKER_LIMIT] = {false};
    for (struct reader rest = section; rest.left;) {
        const struct saved_worker *saved = take_entry(&rest).saved;
        stays[saved->index % WORKER_LIMIT] = !is_replaced(saved);
    }
    if (workers_used)
        await_rest();
    struct buffer waits = {0};
    for (size_t i = 0; i < workers_used; i++) {
        if (!workers[i].exists || stays[i] || !workers[i].facts.stack_size)
            continue;
        if (activities[i] == WAITS)
            buffer_append(&waits, workers[i].facts.wait, sizeof(struct wait));
        workers_end(&workers[i]);
    }
    // A lock that has a type keeps this process's bytes.
    BUFFER_EACH(&waits, const struct wait, wait)
        forget_waiters(wait);
    buffer_release(&waits);
    while (section.left) {
        struct entry entry = take_entry(&section);
        if (is_replaced(entry.saved))
            replace(entry);
    }
}

// The program must not signal a thread before it waits.
static void restore(struct reader section, const struct landmarks *landmarks, bool replaying) {
    (void)replaying;
    for (struct reader rest = section; rest.left;) {
        struct entry entry = take_entry(&rest);
        if (!is_replaced(entry.saved) || !entry.frames.left)
            continue;
        forget_waiters(entry.saved->facts.wait);
        thread_data_load(entry.data, workers[entry.saved->index].data, landmarks);
    }
    for (size_t i = 0; i < workers_used; i++)
        workers[i].may_wait = workers[i].has_passed_head = true;
    if (workers_used)
        await_rest();
}

static void each_location(struct reader section, const struct location_visitor *visitor) {
    while (section.left)
        thread_data_each_location(take_entry(&section).data, visitor);
}

const struct provider workers_provider = {.tag = "workers",
                                          .audit = audit,
                                          .save = save,
                                          .prepare = prepare,
                                          .restore = restore,
                                          .each_location = each_location,
                                          .survey = survey};
