#include "process/thread_state.h"

#include "base/context.h"
#include "process/process.h"
#include "process/team_data.h"

#include <errno.h>
#include <fenv.h>
#include <fpu_control.h>
#include <stdatomic.h>

// Null in a program without OpenMP.
extern int omp_get_thread_num(void) __attribute__((weak));
extern int omp_get_max_threads(void) __attribute__((weak));
extern int omp_get_num_threads(void) __attribute__((weak));
extern void GOMP_parallel(void (*body)(void *), void *argument, unsigned threads, unsigned flags)
    __attribute__((weak));

struct thread_state {
    fenv_t environment;
    int64_t error;
};

static struct thread_state states[TEAM_LIMIT];
static bool is_at_head;

// Asking OpenMP's idle threads wakes them, so that waits for a sign that they may have changed.
static atomic_bool modes_have_changed;
static fenv_t first_environment;
static uint64_t first_modes;

// A program sets flush-to-zero with an instruction, which only the register shows.
static uint64_t current_modes(void) {
    fpu_control_t modes;
    _FPU_GETCW(modes);
#ifdef __x86_64__
    enum { EXCEPTION_FLAGS = 0x3f };
    return (uint64_t)(__builtin_ia32_stmxcsr() & ~EXCEPTION_FLAGS) << 32 | modes;
#else
    return modes;
#endif
}

static void note_modes(void) {
    if (!modes_have_changed && current_modes() != first_modes)
        modes_have_changed = true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make a definition
#define SETS_MODES(name, type)                                                                     \
    RESIL_EXPORT int name(type argument) {                                                         \
        int result = NEXT(name)(argument);                                                         \
        if (!context.main_thread)                                                                  \
            note_modes();                                                                          \
        return result;                                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

SETS_MODES(fesetround, int)
SETS_MODES(feenableexcept, int)
SETS_MODES(fesetenv, const fenv_t *)
SETS_MODES(fesetmode, const femode_t *)

static void get_state(struct thread_state *state) {
    state->error = errno;
    fegetenv(&state->environment);
}

static void set_state(const struct thread_state *state) {
    NEXT(fesetenv)(&state->environment);
    errno = (int)state->error;
}

int thread_state_put_aside(int number) {
    if (number >= TEAM_LIMIT)
        return number;
    states[number].error = errno;
    note_modes();
    feholdexcept(&states[number].environment);
    if (!number)
        is_at_head = true;
    return number;
}

void thread_state_take_back(const int *number) {
    if (!*number)
        is_at_head = false;
    if (*number < TEAM_LIMIT)
        set_state(&states[*number]);
}

static bool has_idle_workers(void) {
    return GOMP_parallel && context_has_openmp() && !context_in_openmp() &&
           omp_get_max_threads() > 1;
}

// A worker that starts only now inherits the main thread's environment.
static void run_team(void (*body)(void *), int *count) {
    fenv_t own;
    fegetenv(&own);
    set_state(&states[0]);
    team_data_visit(body, count, omp_get_max_threads());
    NEXT(fesetenv)(&own);
}

static void get_in_team(void *count) {
    int number = omp_get_thread_num();
    if (!number)
        *(int *)count = omp_get_num_threads();
    else if (number < TEAM_LIMIT)
        get_state(&states[number]);
}

static void set_in_team(void *count) {
    int number = omp_get_thread_num();
    if (number && number < *(int *)count)
        set_state(&states[number]);
    else if (number)
        NEXT(fesetenv)(*(int *)count > 1 ? &states[1].environment : &first_environment);
}

__attribute__((constructor)) static void note_first_modes(void) {
    fegetenv(&first_environment);
    first_modes = current_modes();
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    (void)landmarks;
    int count = team_data_at_head ? team_data_at_head : 1;
    if (!is_at_head) {
        // Constructors may have set a mode, as that of -ffast-math does.
        note_first_modes();
        get_state(&states[0]);
    } else if (modes_have_changed && has_idle_workers()) {
        run_team(get_in_team, &count);
    }
    buffer_append(image, states, (count < TEAM_LIMIT ? count : TEAM_LIMIT) * sizeof *states);
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)landmarks;
    note_modes();
    int count = 0;
    while (saved.left && count < TEAM_LIMIT)
        states[count++] = *READER_TAKE(&saved, struct thread_state);
    set_state(&states[0]);
    // Serializers follow, and round as the program does.
    if (is_at_head)
        thread_state_put_aside(0);
    // Workers that a replacement started later would inherit a later mode than the first ones did.
    if (has_idle_workers() && (count > 1 || modes_have_changed || (is_at_head && !replaying)))
        run_team(set_in_team, &count);
    if (count > 1 && !team_data_at_head)
        modes_have_changed = true;
}

const struct provider thread_state_provider = {.tag = "fenv", .save = save, .restore = restore};
