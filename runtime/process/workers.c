#include "process/workers.h"

#include "base/report.h"
#include "base/sizes.h"
#include "base/thread.h"
#include "job/job.h"
#include "process/worker_table.h"
#include "state/areas.h"

#include <alloca.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STACK_SPAN ((AREA_OF_MAPPINGS - AREA_OF_STACKS) / WORKER_LIMIT)

// Each must stay one function with one frame, whatever the optimiser finds.
#if __has_attribute(noipa)
#define ONE_FRAME __attribute__((noipa))
#else
#define ONE_FRAME __attribute__((noinline))
#endif

static const double nap_seconds = 5e-4;

struct worker workers[WORKER_LIMIT];
atomic_size_t workers_used;
atomic_bool workers_are_held;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, id_lock = PTHREAD_MUTEX_INITIALIZER;
static size_t mapped_sizes[WORKER_LIMIT];
static FAST_THREAD_LOCAL struct worker *own;

void workers_go_on(void) {
    workers_are_held = false;
}

static void stay_while_held(const struct wait *wait) {
    int error = errno;
    if (wait->mutex)
        pthread_mutex_unlock(wait->mutex);
    own->is_held = true;
    while (workers_are_held)
        thread_sleep(nap_seconds);
    own->is_held = false;
    if (wait->mutex)
        pthread_mutex_lock(wait->mutex);
    errno = error;
}

static const struct wait *take_frames(struct worker *self) {
    struct worker_facts *facts = &self->facts;
    self->data = thread_data_collect();
    memcpy(facts->frames_start, self->frames, (size_t)(facts->frames_end - facts->frames_start));
    self->frames = NULL;
    while (!self->may_wait)
        thread_sleep(nap_seconds);
    thread_data_apply();
    fesetenv(&facts->environment);
    pthread_sigmask(SIG_SETMASK, &facts->mask, NULL);
    if (facts->wait->mutex)
        pthread_mutex_lock(facts->wait->mutex);
    return facts->wait;
}

// All that the thread needs once the call has returned lies above this function's frame.
ONE_FRAME static long sleep_in(const struct wait *wait) {
    struct worker *self = own;
    char *frames_start = __builtin_dwarf_cfa();
    if (self->frames && (self->shortfall = frames_start - self->facts.frames_start))
        return 0;
    if (self->frames)
        wait = take_frames(self);
    if (!self->facts.wait)
        pthread_sigmask(SIG_SETMASK, NULL, &self->facts.mask);
    self->facts.wait = wait;
    self->facts.frames_start = frames_start;
    fegetenv(&self->facts.environment);
    self->data = thread_data_collect();
    self->is_waiting = true;
    long result = wait->call(wait);
    if (workers_are_held && (wait->kind == WAIT_PAUSE || (result && wait->kind != WAIT_BARRIER)))
        stay_while_held(wait);
    self->wakes++;
    self->is_waiting = false;
    return result;
}

// It puts the registers that calls preserve into its frame.
ONE_FRAME static long wait_with_registers_saved(const struct wait *wait) {
    __builtin_unwind_init();
    volatile long result = sleep_in(wait);
    return result;
}

long workers_wait(const struct wait *wait) {
    bool is_followed = own && own->facts.stack_size && !context.runtime_depth && !own->is_waiting;
    return is_followed ? wait_with_registers_saved(wait) : wait->call(wait);
}

ONE_FRAME static void wait_lower(size_t depth) {
    volatile char *room = alloca(depth + 1);
    *room = 0;
    wait_with_registers_saved(NULL);
    *room = 0;
}

// The first try finds how deep the saved frames reach. The second returns into them.
static void take_place(const struct worker *self) {
    wait_lower(0);
    if (self->shortfall > 0)
        wait_lower((size_t)self->shortfall);
    report_fatal("cannot give a thread of the program its stack back");
}

// The new thread may read its id, or free the place of it, before its creator has gone on.
static void give_id(struct worker *worker) {
    pthread_mutex_lock(&id_lock);
    if (worker->id_wanted_at)
        *worker->id_wanted_at = worker->id;
    worker->id_wanted_at = NULL;
    pthread_mutex_unlock(&id_lock);
}

ONE_FRAME static void *run(void *argument) {
    struct worker *self = own = argument;
    context.is_worker = true;
    give_id(self);
    self->facts.frames_end = __builtin_frame_address(0);
    self->kernel_id = (pid_t)NEXT(syscall)(SYS_gettid);
    if (self->frames)
        take_place(self);
    void *result = self->facts.routine(self->facts.argument);
    return own->facts.result = result;
}

// Nested functions of gcc and gfortran run code on the stack.
static int stack_protection(void) {
    for (size_t i = 0; i < module_count(); i++) {
        const ElfW(Phdr) *headers = module_at(i)->segments;
        for (int at = 0; module_at(i)->loaded && module_is_saved(module_at(i)) &&
                         at < module_at(i)->segment_count;
             at++)
            if (headers[at].p_type == PT_GNU_STACK && (headers[at].p_flags & PF_X))
                return PROT_READ | PROT_WRITE | PROT_EXEC;
    }
    return PROT_READ | PROT_WRITE;
}

static bool place_stack(size_t index, size_t size, pthread_attr_t *attributes) {
    char *end = (char *)(AREA_OF_STACKS + (index + 1) * STACK_SPAN);
    if (size != mapped_sizes[index]) {
        munmap(end - mapped_sizes[index], mapped_sizes[index]);
        bool is_mapped = mmap(end - size, size, stack_protection(),
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_FIXED_NOREPLACE, -1,
                              0) != MAP_FAILED;
        mapped_sizes[index] = is_mapped ? size : 0;
    }
    return mapped_sizes[index] && pthread_attr_setstack(attributes, end - size, size) == 0;
}

// Only a thread that has been joined is sure to have left its stack, so none is really detached.
static int start(size_t index, struct worker_facts facts, const char *frames,
                 pthread_attr_t attributes, pthread_t *id) {
    struct worker *worker = &workers[index];
    if (facts.stack_size && !place_stack(index, facts.stack_size, &attributes))
        return EAGAIN;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_JOINABLE);
    *worker = (struct worker){.facts = facts, .frames = frames, .id_wanted_at = id};
    if (index >= workers_used)
        workers_used = index + 1;
    int error = NEXT(pthread_create)(&worker->id, &attributes, run, worker);
    worker->exists = !error;
    if (!error)
        give_id(worker);
    return error;
}

int workers_start_at(size_t index, struct worker_facts facts, const char *frames) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    return start(index, facts, frames, attributes, NULL);
}

static size_t find_free(void) {
    size_t index = 0;
    for (; index < WORKER_LIMIT && workers[index].exists; index++)
        if (workers[index].facts.is_detached && !NEXT(pthread_tryjoin_np)(workers[index].id, NULL))
            break;
    return index;
}

// 0 if the stack cannot be placed, as when the caller has brought its own.
static size_t size_of_placed_stack(const pthread_attr_t *attributes) {
    size_t page = (size_t)getpagesize(), size;
    void *start;
    pthread_attr_getstack(attributes, &start, &size);
    if (!modules_save_all || (uintptr_t)start + size)
        return 0;
    pthread_attr_getstacksize(attributes, &size);
    return size < STACK_SPAN - page ? round_up(size, page) : 0;
}

int workers_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument, bool is_of_library) {
    IN_RUNTIME;
    pthread_attr_t given;
    int state, error;
    if (attributes)
        given = *attributes;
    else
        pthread_attr_init(&given);
    pthread_attr_getdetachstate(&given, &state);
    pthread_mutex_lock(&lock);
    size_t index = find_free();
    if (index == WORKER_LIMIT) {
        pthread_mutex_unlock(&lock);
        report_fatal("the program runs more than %d threads of its own; use fewer, or OpenMP's",
                     WORKER_LIMIT);
    }
    struct worker_facts facts = {.routine = routine,
                                 .argument = argument,
                                 .stack_size = size_of_placed_stack(&given),
                                 .is_detached = state == PTHREAD_CREATE_DETACHED,
                                 .is_of_library = is_of_library,
                                 .is_of_loop = executable.is_in_main && !resil_frames_wanted};
    error = start(index, facts, NULL, given, id);
    pthread_mutex_unlock(&lock);
    return error;
}

static struct worker *find(pthread_t id) {
    for (size_t index = 0; index < workers_used; index++)
        if (workers[index].exists && pthread_equal(workers[index].id, id))
            return &workers[index];
    return NULL;
}

int workers_detach(pthread_t id) {
    pthread_mutex_lock(&lock);
    struct worker *worker = find(id);
    if (worker)
        worker->facts.is_detached = true;
    pthread_mutex_unlock(&lock);
    return worker ? 0 : NEXT(pthread_detach)(id);
}

void workers_note_join(pthread_t id) {
    pthread_mutex_lock(&lock);
    struct worker *worker = find(id);
    if (worker)
        worker->exists = false;
    pthread_mutex_unlock(&lock);
}

unsigned workers_own_number(void) {
    unsigned in_team = context_in_openmp() ? (unsigned)omp_get_thread_num() : 0;
    return in_team * (WORKER_LIMIT + 1) + (own ? (unsigned)(own - workers) + 1 : 0);
}

bool workers_have_newcomers(void) {
    for (const struct worker *worker = workers; worker < workers + workers_used; worker++)
        if (worker->exists && !worker->has_passed_head && !worker->facts.is_of_library &&
            !worker->facts.is_detached)
            return true;
    return false;
}

static void exit_thread(int number) {
    (void)number;
    NEXT(syscall)(SYS_exit, 0);
}

// The C library keeps a signal for cancellation, which no thread can block.
void workers_end(struct worker *worker) {
    enum { CANCELLATION = __SIGRTMIN, HAS_RESTORER = 0x04000000 };
    struct {
        void (*handler)(int);
        unsigned long flags;
        void (*restorer)(int);
        uint64_t mask;
    } ending = {exit_thread, HAS_RESTORER, exit_thread, 0}, usual;
    NEXT(syscall)(SYS_rt_sigaction, CANCELLATION, &ending, &usual, sizeof ending.mask);
    if (NEXT(pthread_tryjoin_np)(worker->id, NULL) != 0) {
        NEXT(syscall)(SYS_tgkill, NEXT(getpid)(), worker->kernel_id, CANCELLATION);
        NEXT(pthread_join)(worker->id, NULL);
    }
    NEXT(syscall)(SYS_rt_sigaction, CANCELLATION, &usual, NULL, sizeof ending.mask);
    worker->exists = false;
}
