// The threads wait in OpenMP's own barrier. It completes the team's tasks, and a thread that has
// missed the head meets it at the program's next barrier, so that the fault is seen and nothing
// hangs.
#include "entry/parallel_loop.h"

#include "base/context.h"
#include "checkpoint/wakeup.h"
#include "process/team_data.h"
#include "replay/frames.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

// Null in a program without OpenMP. LLVM's and Intel's libraries have GNU's entry points too.
extern int omp_get_level(void) __attribute__((weak));
extern int omp_get_num_threads(void) __attribute__((weak));
extern int omp_get_thread_num(void) __attribute__((weak));
extern void GOMP_barrier(void) __attribute__((weak));
extern void GOMP_parallel(void (*body)(void *), void *argument, unsigned threads, unsigned flags)
    __attribute__((weak));

struct member {
    struct resil_loop *loop;
    int number;
    long countdown_at_exit;
    const struct resil_place *places;
    char *stack_top;
    struct range frames;
    int result;
    struct member *next;
};

struct task {
    parallel_loop_work *work;
    const void *argument;
};

static FAST_THREAD_LOCAL struct member own;
static struct member *_Atomic arrivals;
static atomic_bool main_has_arrived, some_have_finished;
// The countdown at the last head that any thread has reached, negated if the team stops there.
static atomic_long foremost;
static struct buffer members; // struct member *, by number
static bool must_unwind;

bool parallel_loop_is_possible(void) {
    return omp_get_level && GOMP_barrier && GOMP_parallel && omp_get_level() == 1 &&
           context.main_thread == (omp_get_thread_num() == 0);
}

static char *find_stack_top(void) {
    IN_RUNTIME;
    pthread_attr_t attributes;
    void *start;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        report_fatal("cannot find the stack of an OpenMP thread, for lack of memory");
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    return (char *)start + size;
}

void parallel_loop_join(struct resil_loop *loop) {
    own.loop = loop;
    own.number = omp_get_thread_num();
    own.countdown_at_exit = 0;
    if (own.number && !own.stack_top)
        own.stack_top = find_stack_top();
}

bool parallel_loop_holds(const struct resil_loop *loop) {
    return own.loop == loop;
}

int parallel_loop_number(const struct resil_loop *loop) {
    return parallel_loop_holds(loop) ? own.number : 0;
}

void parallel_loop_note_exit(const struct resil_loop *loop) {
    if (parallel_loop_holds(loop))
        own.countdown_at_exit = loop->countdown;
}

void parallel_loop_part(const struct resil_loop *loop) {
    if (parallel_loop_holds(loop))
        own.loop = NULL;
}

__attribute__((noreturn)) static void refuse_disorder(const struct resil_loop *loop) {
    const struct resil_site *site = frames_site_of(loop);
    report_fatal("%s:%d: not every thread of the team came to the head of this loop; all must "
                 "enter it, and leave it in the same iteration and by the same statement",
                 site->file, site->line);
}

static bool is_in_step(const struct member *member) {
    return frames_site_of(member->loop) == frames_site_of(own.loop) &&
           member->loop->exit == own.loop->exit &&
           member->countdown_at_exit == own.countdown_at_exit;
}

static void call_roll(void) {
    IN_RUNTIME;
    size_t size = (size_t)omp_get_num_threads(), present = 0;
    members.size = 0;
    buffer_extend(&members, size * sizeof(struct member *));
    for (struct member *member = atomic_exchange(&arrivals, NULL); member; member = member->next) {
        if ((size_t)member->number >= size || !is_in_step(member))
            refuse_disorder(own.loop);
        *BUFFER_AT(&members, struct member *, member->number) = member;
        present++;
    }
    if (present != size)
        refuse_disorder(own.loop);
}

// The first thread to reach a head decides for all, and waits for none.
int resil_loop_stops(struct resil_loop *loop) {
    long head = loop->countdown;
    if (head <= 0 || !parallel_loop_holds(loop))
        return true;
    long decided = foremost;
    while (head < decided) {
        long decision = wakeup_has_expired() ? -head : head;
        if (atomic_compare_exchange_weak(&foremost, &decided, decision))
            decided = decision;
    }
    return decided == -head;
}

void resil_loop_gather(struct resil_loop *loop) {
    if (!parallel_loop_holds(loop))
        return;
    if (context.main_thread)
        main_has_arrived = true;
    own.next = arrivals;
    while (!atomic_compare_exchange_weak(&arrivals, &own.next, &own))
        continue;
    if (some_have_finished)
        refuse_disorder(loop);
    GOMP_barrier();
    if (!main_has_arrived)
        refuse_disorder(loop);
    if (context.main_thread)
        call_roll();
}

static void do_task(void *argument) {
    const struct task *task = argument;
    own.result = task->work(own.loop, task->argument);
}

static void work_for_all(struct task task) {
    main_has_arrived = false;
    foremost = LONG_MAX;
    {
        IN_RUNTIME;
        BUFFER_EACH(&members, struct member *, member)
            if (*member != &own)
                location_add_thread((*member)->frames);
    }
    team_data_at_head = (int)BUFFER_COUNT(&members, struct member *);
    // In a team of one, the OpenMP directives in callbacks and serializers wait for no other
    // thread.
    GOMP_parallel(do_task, &task, 1, 0);
    team_data_at_head = 0;
    location_forget_threads();
    must_unwind |= own.loop->exit == RESIL_EXIT_OUTWARD;
    BUFFER_EACH(&members, struct member *, member) {
        (*member)->loop->countdown = own.loop->countdown;
        (*member)->loop->exit = own.loop->exit;
        (*member)->loop->recovered = own.loop->recovered;
        (*member)->result = own.result;
    }
}

int parallel_loop_delegate(const struct resil_place *places, parallel_loop_work *work,
                           const void *argument) {
    char *lowest = __builtin_frame_address(0);
    own.places = places;
    if (own.number)
        own.frames = (struct range){lowest, (size_t)(own.stack_top - lowest)};
    team_data_hand_in(own.number);
    GOMP_barrier();
    if (context.main_thread)
        work_for_all((struct task){work, argument});
    GOMP_barrier();
    team_data_take_back();
    return own.result;
}

static bool is_kept_before(const struct buffer *roots, const struct root *root) {
    for (const struct root *other = BUFFER_AT(roots, struct root, 0); other < root; other++)
        if (other->storage == RESIL_KEPT && other->range.start == root->range.start &&
            other->range.size == root->range.size)
            return true;
    return false;
}

void parallel_loop_add_roots(struct buffer *roots) {
    for (int number = 1; number < team_data_at_head; number++) {
        const struct member *member = *BUFFER_AT(&members, struct member *, number);
        size_t next = BUFFER_COUNT(roots, struct root);
        frames_add_own_roots(member->loop, member->places, roots);
        // Every thread names the shared memory of a `keep` clause, and one copy is enough.
        for (; next < BUFFER_COUNT(roots, struct root); next++) {
            struct root *root = BUFFER_AT(roots, struct root, next);
            if (root->storage == RESIL_KEPT && is_kept_before(roots, root))
                root->range.size = 0;
        }
    }
}

// The barrier at the end of a region does not pair with the others, so it must not be reached while
// a thread waits at a head.
void resil_parallel_finish(void) {
    if (!parallel_loop_is_possible())
        return;
    some_have_finished = true;
    const struct member *waiting = arrivals;
    if (waiting)
        refuse_disorder(waiting->loop);
}

int resil_parallel_close(void) {
    if (!context.main_thread || context_in_openmp())
        return false;
    bool unwinds = must_unwind;
    must_unwind = some_have_finished = false;
    return unwinds;
}
