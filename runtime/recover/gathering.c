// The threads wait in OpenMP's own barrier. It completes the team's tasks, and a thread that has
// missed the head meets it at the program's next barrier, so that the fault is seen and nothing
// hangs.
#include "recover/gathering.h"

#include "base/context.h"
#include "process/team_data.h"
#include "recover/frames.h"
#include "recover/wakeup.h"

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

struct seat {
    struct resil_loop *loop;
    int number;
    long countdown_at_exit;
    const struct resil_place *places;
    char *stack_top;
    struct range frames;
    int result;
    struct seat *next;
};

struct errand {
    gathering_work *work;
    const void *argument;
};

static FAST_THREAD_LOCAL struct seat own;
static struct seat *_Atomic arrivals;
static atomic_bool main_has_arrived, some_have_finished;
// The countdown at the last head that any thread has reached, negated if the team stops there.
static atomic_long foremost;
static struct buffer seats; // struct seat *, by number
static bool is_working, must_unwind;

bool gathering_is_possible(void) {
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

void gathering_join(struct resil_loop *loop) {
    own.loop = loop;
    own.number = omp_get_thread_num();
    own.countdown_at_exit = 0;
    if (own.number && !own.stack_top)
        own.stack_top = find_stack_top();
}

bool gathering_holds(const struct resil_loop *loop) {
    return own.loop == loop;
}

int gathering_number(const struct resil_loop *loop) {
    return gathering_holds(loop) ? own.number : 0;
}

void gathering_note_exit(const struct resil_loop *loop) {
    if (gathering_holds(loop))
        own.countdown_at_exit = loop->countdown;
}

void gathering_part(const struct resil_loop *loop) {
    if (gathering_holds(loop))
        own.loop = NULL;
}

__attribute__((noreturn)) static void refuse_disorder(const struct resil_loop *loop) {
    const struct resil_site *site = frames_site_of(loop);
    report_fatal("%s:%d: not every thread of the team came to the head of this loop; all must "
                 "enter it, and leave it in the same iteration and by the same statement",
                 site->file, site->line);
}

static bool is_in_step(const struct seat *seat) {
    return frames_site_of(seat->loop) == frames_site_of(own.loop) &&
           seat->loop->exit == own.loop->exit && seat->countdown_at_exit == own.countdown_at_exit;
}

static void call_roll(void) {
    IN_RUNTIME;
    size_t size = (size_t)omp_get_num_threads(), present = 0;
    seats.size = 0;
    buffer_extend(&seats, size * sizeof(struct seat *));
    for (struct seat *seat = atomic_exchange(&arrivals, NULL); seat; seat = seat->next) {
        if ((size_t)seat->number >= size || !is_in_step(seat))
            refuse_disorder(own.loop);
        *BUFFER_AT(&seats, struct seat *, seat->number) = seat;
        present++;
    }
    if (present != size)
        refuse_disorder(own.loop);
}

// The first thread to reach a head decides for all, and waits for none.
int resil_loop_stops(struct resil_loop *loop) {
    long head = loop->countdown;
    if (head <= 0 || !gathering_holds(loop))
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
    if (!gathering_holds(loop))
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

static void do_errand(void *argument) {
    const struct errand *errand = argument;
    own.result = errand->work(own.loop, errand->argument);
}

static void work_for_all(struct errand errand) {
    main_has_arrived = false;
    foremost = LONG_MAX;
    {
        IN_RUNTIME;
        BUFFER_EACH(&seats, struct seat *, seat)
            if (*seat != &own)
                location_add_thread((*seat)->frames);
    }
    is_working = true;
    // In a team of one, the OpenMP directives in callbacks and serializers wait for no other
    // thread.
    GOMP_parallel(do_errand, &errand, 1, 0);
    is_working = false;
    location_forget_threads();
    must_unwind |= own.loop->exit == RESIL_EXIT_OUTWARD;
    BUFFER_EACH(&seats, struct seat *, seat) {
        (*seat)->loop->countdown = own.loop->countdown;
        (*seat)->loop->exit = own.loop->exit;
        (*seat)->loop->recovered = own.loop->recovered;
        (*seat)->result = own.result;
    }
}

int gathering_delegate(const struct resil_place *places, gathering_work *work,
                       const void *argument) {
    char *lowest = __builtin_frame_address(0);
    own.places = places;
    if (own.number)
        own.frames = (struct range){lowest, (size_t)(own.stack_top - lowest)};
    team_data_hand_in(own.number);
    GOMP_barrier();
    if (context.main_thread)
        work_for_all((struct errand){work, argument});
    GOMP_barrier();
    team_data_take_back();
    return own.result;
}

int gathering_size(void) {
    return is_working ? (int)BUFFER_COUNT(&seats, struct seat *) : 0;
}

static bool is_kept_before(const struct buffer *roots, const struct root *root) {
    for (const struct root *other = BUFFER_AT(roots, struct root, 0); other < root; other++)
        if (other->storage == RESIL_KEPT && other->range.start == root->range.start &&
            other->range.size == root->range.size)
            return true;
    return false;
}

void gathering_add_roots(struct buffer *roots) {
    for (int number = 1; number < gathering_size(); number++) {
        const struct seat *seat = *BUFFER_AT(&seats, struct seat *, number);
        size_t next = BUFFER_COUNT(roots, struct root);
        frames_add_own_roots(seat->loop, seat->places, roots);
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
    if (!gathering_is_possible())
        return;
    some_have_finished = true;
    const struct seat *waiting = arrivals;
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
