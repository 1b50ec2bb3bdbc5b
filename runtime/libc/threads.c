// Starting, joining and detaching threads.
#include "job/callers.h"
#include "process/deadline.h"
#include "process/team_data.h"
#include "process/workers.h"

#include <errno.h>
#include <stdlib.h>
#include <threads.h>

struct start {
    void *(*routine)(void *);
    void *argument;
};

static void leave_team(const int *unused) {
    (void)unused;
    team_data_count_threads(-1);
}

static void *run_in_team(void *argument) {
    struct start start = *(struct start *)argument;
    free(argument);
    const int member __attribute__((cleanup(leave_team), unused)) = 0;
    return start.routine(start.argument);
}

static int create_in_team(pthread_t *id, const pthread_attr_t *attributes, struct start start) {
    IN_RUNTIME;
    struct start *copy = checked_calloc(1, sizeof *copy);
    *copy = start;
    int error = NEXT(pthread_create)(id, attributes, run_in_team, copy);
    if (error)
        free(copy);
    else
        team_data_count_threads(1);
    return error;
}

static int create(const void *caller, pthread_t *id, const pthread_attr_t *attributes,
                  struct start start) {
    const struct module *module = executable.has_units ? module_of(caller) : NULL;
    if (module && module->is_openmp && context.main_thread)
        return create_in_team(id, attributes, start);
    // The C++ library starts threads for whoever asks, MPI's parts included.
    bool is_programs = module && !context.runtime_depth && context_is_programs_thread() &&
                       (module_is_saved(module) || module->class == MODULE_CXX);
    return is_programs ? workers_create(id, attributes, start.routine, start.argument,
                                        module->class == MODULE_ADOPTED)
                       : NEXT(pthread_create)(id, attributes, start.routine, start.argument);
}

RESIL_EXPORT int pthread_create(pthread_t *id, const pthread_attr_t *attributes,
                                void *(*routine)(void *), void *argument) {
    return create(CALLER, id, attributes, (struct start){routine, argument});
}

static int joined(pthread_t id, int error) {
    if (!error)
        workers_note_join(id);
    return error;
}

RESIL_EXPORT int pthread_join(pthread_t id, void **result) {
    return joined(id, NEXT(pthread_join)(id, result));
}

RESIL_EXPORT int pthread_tryjoin_np(pthread_t id, void **result) {
    return joined(id, NEXT(pthread_tryjoin_np)(id, result));
}

static int join_by(const void *caller, pthread_t id, void **result, clockid_t clock,
                   const struct timespec *volatile deadline) {
    struct timespec until =
        deadline ? deadline_on_system_clock(clock, deadline, caller) : (struct timespec){0};
    return joined(id, NEXT(pthread_clockjoin_np)(id, result, clock, deadline ? &until : NULL));
}

RESIL_EXPORT int pthread_timedjoin_np(pthread_t id, void **result,
                                      const struct timespec *deadline) {
    return join_by(CALLER, id, result, CLOCK_REALTIME, deadline);
}

RESIL_EXPORT int pthread_clockjoin_np(pthread_t id, void **result, clockid_t clock,
                                      const struct timespec *deadline) {
    return join_by(CALLER, id, result, clock, deadline);
}

RESIL_EXPORT int pthread_detach(pthread_t id) {
    return workers_detach(id);
}

// A routine of C11 returns its int where a POSIX one returns its pointer.
RESIL_EXPORT int thrd_create(thrd_t *id, thrd_start_t routine, void *argument) {
    int error = create(CALLER, id, NULL,
                       (struct start){(void *(*)(void *))(void (*)(void))routine, argument});
    return !error ? thrd_success : error == ENOMEM ? thrd_nomem : thrd_error;
}

RESIL_EXPORT int thrd_join(thrd_t id, int *result) {
    return joined(id, NEXT(thrd_join)(id, result) != thrd_success) ? thrd_error : thrd_success;
}

RESIL_EXPORT int thrd_detach(thrd_t id) {
    return workers_detach(id) ? thrd_error : thrd_success;
}
