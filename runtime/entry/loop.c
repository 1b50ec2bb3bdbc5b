// What generated code calls at the head and the exits of a loop or a region.
#include "entry/loop.h"

#include "base/context.h"
#include "checkpoint/checkpoint.h"
#include "checkpoint/schedule.h"
#include "checkpoint/snapshots.h"
#include "cxx/unwinding.h"
#include "entry/fortran_loop.h"
#include "entry/parallel_loop.h"
#include "files/children.h"
#include "job/coverage.h"
#include "job/kills.h"
#include "job/mpi_lock.h"
#include "job/output.h"
#include "mpi/comms.h"
#include "mpi/hooks.h"
#include "mpi/windows.h"
#include "process/process.h"
#include "process/team_data.h"
#include "process/thread_state.h"
#include "process/workers.h"
#include "recovery/callbacks.h"
#include "recovery/deferral.h"
#include "recovery/protocol.h"
#include "replay/fortran_frames.h"
#include "replay/mode.h"
#include "replay/protect.h"
#include "state/heap.h"
#include "store/cache.h"
#include "store/journal.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static struct resil_loop *innermost;
// The loop whose body is running. Loops and regions inside it are plain code.
static struct resil_loop *running;

static bool is_region(const struct resil_loop *loop) {
    return frames_site_of(loop)->kind == RESIL_REGION;
}

static void set_running(struct resil_loop *loop) {
    running = loop;
    resil_frames_wanted = !loop;
    heap_settle_eagerly(loop != NULL);
}

static void refuse_thread(const struct resil_site *site) {
    const char *place = site->flags & RESIL_PARALLEL
                            ? "a parallel region that is nested, or started by another thread"
                        : context_in_openmp() ? "an OpenMP region of another function"
                                              : "a thread";
    report_fatal("%s:%d: this loop runs in %s, where it cannot be restarted; put the directive on "
                 "a loop of the main thread, or on one written inside its outermost `omp parallel`",
                 site->file, site->line, place);
}

void loop_open(struct resil_loop *loop, struct resil_unit *unit, int site, const void *caller) {
    *loop = (struct resil_loop){.countdown = LONG_MAX, .site = site, .unit = unit};
    if (phase_now() == PHASE_UNWINDING)
        deferral_unwind_if_due();
    if (running || !job_has_started() || comms_are_finalized || phase_now() == PHASE_UNWINDING)
        return;
    if ((frames_site_of(loop)->flags & RESIL_PARALLEL) && parallel_loop_is_possible())
        parallel_loop_join(loop);
    else if (!context.main_thread || context_in_openmp())
        refuse_thread(frames_site_of(loop));
    loop->countdown = 0;
    if (!context.main_thread)
        return;
    loop->active = true;
    loop->route = ROUTE_PENDING;
    fortran_frames_open(loop, caller);
    loop->caller = frames_innermost();
    loop->enclosing = innermost;
    innermost = loop;
}

void resil_loop_open(struct resil_loop *loop, struct resil_unit *unit, int site) {
    loop_open(loop, unit, site, CALLER);
}

// With one loop, in main, no other route can follow.
static bool needs_departure(const struct resil_loop *loop) {
    return executable.loop_sites > 1 || loop->caller || !executable.has_units ||
           strcmp(frames_site_of(loop)->function, "main") != 0;
}

static void depart(const struct resil_loop *loop, const struct buffer *roots) {
    if (!needs_departure(loop)) {
        routes_depart(loop->route, loop->exit, roots, NULL, "the loop is entered in a second way");
        return;
    }
    const struct findings *findings = checkpoint_examine(loop, roots);
    routes_depart(loop->route, loop->exit, roots, findings,
                  problem_found(&findings->problem) ? findings->problem.text : NULL);
}

// Some state shows that it is out of sight only once an iteration has changed it. The user should
// hear of that now, not when the next checkpoint is due.
static void try_route(const struct resil_loop *loop, const struct buffer *roots) {
    const struct problem *problem = &checkpoint_examine(loop, roots)->problem;
    if (problem_found(problem))
        report_fatal("%s", problem->text);
}

static void arrive(struct resil_loop *loop, const struct buffer *roots) {
    struct path path = frames_describe_path(loop, roots);
    path.threads = team_data_at_head;
    path.key = hash_mix(hash_mix(path.key, protect_digest()), (uint64_t)path.threads);
    bool is_new = false;
    if (phase_now() == PHASE_REPLAYING)
        windows_pass_log(NULL);
    loop->route = phase_now() == PHASE_REPLAYING ? routes_arrive_again(&path, roots)
                                                 : routes_arrive(&path, roots, &is_new);
    schedule_note_entry(frames_site_of(loop));
    if (is_new)
        try_route(loop, roots);
}

// Returns false if a process has died.
static bool begin_iteration(struct resil_loop *loop, const struct buffer *roots) {
    struct route *route = loop->route == ROUTE_NONE ? NULL : route_at(loop->route);
    if (route && !route->tried && !schedule_at_entry()) {
        route->tried = true;
        try_route(loop, roots);
    }
    if (background_work)
        background_work();
    enum due due = schedule_check(frames_site_of(loop));
    return due == NOT_DUE || (due == DUE && checkpoint_take(loop, roots));
}

// Entries of regions count as iterations only where there is no loop to count.
static bool counts(const struct resil_loop *loop) {
    return !is_region(loop) || !executable.has_loops;
}

// When one thread asks for a checkpoint, another may be past the next head, unless all stop at
// each.
static bool gathers_at_every_head(const struct resil_loop *loop) {
    static size_t modules_searched;
    static bool may_request;
    if (!parallel_loop_holds(loop))
        return false;
    if (modules_searched != module_count())
        may_request = modules_find_user_of("resil_checkpoint") != NULL;
    modules_searched = module_count();
    return may_request;
}

static void run_body(struct resil_loop *loop, const struct buffer *roots) {
    if (counts(loop)) {
        snapshots_at_head(loop, roots);
        kills_obey(schedule_iteration());
    }
    if (is_region(loop)) {
        loop->countdown = LONG_MAX;
        depart(loop, roots);
        return;
    }
    bool untried = loop->route != ROUTE_NONE && !route_at(loop->route)->tried;
    uint64_t latest = kills_next() < snapshots_next() ? kills_next() : snapshots_next();
    schedule_run(loop, untried || background_work || gathers_at_every_head(loop) ? 0 : latest);
    set_running(loop);
}

static void leave(struct resil_loop *loop, const struct buffer *roots) {
    // A loop that ends at its condition has not run the iteration that it stands in. Each entry
    // counts at least once, so that two never share an iteration.
    if (counts(loop) && (loop->exit != RESIL_EXIT_CONDITION || schedule_at_entry()))
        schedule_advance();
    if (counts(loop))
        snapshots_at_end(loop, roots);
    depart(loop, roots);
    if (!is_region(loop))
        schedule_leave();
    kills_at(POINT_LEAVE);
}

static int work_at_head(struct resil_loop *loop, const void *places) {
    static struct buffer roots;
    schedule_pause();
    set_running(NULL);
    coverage_note_head(frames_site_of(loop), loop->exit);
    journal_mode = JOURNAL_OFF;
    process_end_set_up();
    frames_collect_roots(loop, places, &roots);
    parallel_loop_add_roots(&roots);
    protect_add_roots(&roots);
    if (loop->route == ROUTE_PENDING && phase_now() != PHASE_UNWINDING)
        arrive(loop, &roots);
    else if (phase_now() == PHASE_REPLAYING)
        replay_diverge("the end of the region at %s:%d", frames_site_of(loop)->file,
                       frames_site_of(loop)->line);
    frames_add_scratch(loop, places, &roots);
    if (comms_are_finalized && phase_now() == PHASE_LIVE) {
        if (counts(loop) && loop->exit)
            snapshots_at_end(loop, &roots);
        return false;
    }
    if (phase_now() == PHASE_LIVE && loop->exit) {
        leave(loop, &roots);
        return false;
    }
    if (phase_now() == PHASE_LIVE && !begin_iteration(loop, &roots))
        protocol_fail_at_head();
    bool changed = phase_now() != PHASE_LIVE && protocol_pass_head(loop, &roots);
    if (phase_now() == PHASE_LIVE)
        run_body(loop, &roots);
    else
        loop->countdown = LONG_MAX;
    return changed;
}

static int pass_head(struct resil_loop *loop, const void *places) {
    IN_RUNTIME;
    HOLDING_MPI_LOCK;
    int has_changed = work_at_head(loop, places);
    children_go_on();
    workers_go_on();
    return has_changed;
}

int resil_loop_head(struct resil_loop *loop, const struct resil_place *places) {
    if (!parallel_loop_holds(loop) && !loop->active) {
        loop->countdown = LONG_MAX;
        return false;
    }
    PUT_THREAD_STATE_ASIDE(parallel_loop_number(loop));
    return parallel_loop_holds(loop) ? parallel_loop_delegate(places, pass_head, places)
                                     : pass_head(loop, places);
}

static int run_callbacks(struct resil_loop *loop, const void *argument) {
    struct callback_run run = *(const struct callback_run *)argument;
    loop->recovered = RESIL_NOT_RECOVERED;
    // A replay runs no callbacks, so the log of a region must not hold their calls.
    enum journal_mode mode = journal_mode;
    journal_mode = JOURNAL_OFF;
    if (resil_guard(callbacks_run, &run)) {
        resil_loop_interrupted(loop);
        return true;
    }
    PUT_THREAD_STATE_ASIDE(0);
    output_resume(job.rank, caches.epoch);
    journal_mode = mode;
    return false;
}

int resil_loop_resume(struct resil_loop *loop, void (*on_survivor)(void),
                      void (*on_replacement)(void)) {
    struct callback_run run = {loop->recovered, on_survivor, on_replacement};
    return parallel_loop_holds(loop) ? parallel_loop_delegate(NULL, run_callbacks, &run)
                                     : run_callbacks(loop, &run);
}

static void return_to_head(struct resil_loop *loop, int exit) {
    parallel_loop_note_exit(loop);
    if (loop->active)
        schedule_pause();
    loop->exit = exit;
    loop->countdown = 0;
}

void resil_loop_leave(struct resil_loop *loop, int exit) {
    return_to_head(loop, exit);
}

void resil_loop_interrupted(struct resil_loop *loop) {
    unwinding_caught();
    fortran_loops_close_below(__builtin_frame_address(0));
    return_to_head(loop, loop->active ? RESIL_EXIT_NONE : RESIL_EXIT_OUTWARD);
}

void resil_loop_close(struct resil_loop *loop) {
    parallel_loop_part(loop);
    if (!loop->active)
        return;
    loop->active = false;
    innermost = loop->enclosing;
    fortran_frames_close(loop);
    if (running != loop)
        return;
    schedule_pause();
    set_running(NULL);
    if (phase_now() != PHASE_LIVE)
        return;
    IN_RUNTIME;
    char why_not[512];
    snprintf(why_not, sizeof why_not,
             "%s:%d: an exception left this loop, so no later loop can be checkpointed; catch it "
             "inside the loop and leave with `break`",
             frames_site_of(loop)->file, frames_site_of(loop)->line);
    schedule_advance();
    schedule_leave();
    routes_depart(loop->route, loop->exit, NULL, NULL, why_not);
}
