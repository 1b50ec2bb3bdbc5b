#include "recovery/recovery.h"

#include "base/context.h"
#include "checkpoint/checkpoint.h"
#include "checkpoint/files/file_rollback.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/schedule.h"
#include "files/children.h"
#include "files/mute.h"
#include "files/saved_descriptors.h"
#include "job/ending.h"
#include "job/events.h"
#include "job/kills.h"
#include "job/output.h"
#include "message_log/local.h"
#include "migrate/successor.h"
#include "monitor/roster.h"
#include "mpi/comms.h"
#include "mpi/datatypes.h"
#include "mpi/io.h"
#include "mpi/locks.h"
#include "mpi/transit.h"
#include "process/libraries.h"
#include "process/process.h"
#include "process/workers.h"
#include "reconfigure/reconfigure.h"
#include "recovery/repair.h"
#include "recovery/resume.h"
#include "recovery/unwind_tables.h"
#include "replay/protect.h"
#include "store/blocks.h"
#include "store/journal.h"

#include <stdarg.h>
#include <stdio.h>

static const struct buffer no_roots;
static struct buffer main_entry;
static bool files_are_back, must_return_to_main;

static const struct checkpoint_header *open_checkpoint(struct reader *image) {
    *image = reader_of(&cache_find(&job.own, job.epoch)->image);
    return READER_TAKE(image, struct checkpoint_header);
}

void recovery_begin(void) {
    struct reader image;
    if (resume_is_pending() && job.spares < job.options.spares)
        ending_give_up(1, "a process died while the job was resuming; start it again");
    // The undisturbed run does not print what destructors do on the way back.
    mute_begin();
    children_end_all();
    schedule_pause();
    routes_aim(successor_is_this() ? successor.leg
               : job.epoch         ? open_checkpoint(&image)->leg
                                   : LEG_OF_MAIN);
    files_are_back = false;
    locks_serve(false);
    journal_mode = JOURNAL_OFF;
    phase_enter(PHASE_UNWINDING);
}

static void report_recovery(const char *role, bool is_local) {
    report_event("recovery", "\"iteration\":%llu,\"role\":\"%s\",\"level\":\"%s\"",
                 (unsigned long long)schedule_iteration(), role, is_local ? "local" : "global");
}

bool recovery_stay(void) {
    if (local_part() != LOCAL_STAYS)
        return false;
    report_recovery("survivor", true);
    if (local_stay())
        return true;
    repair();
    return false;
}

void recovery_repair_at_head(void) {
    do {
        repair();
        if (!recovery_stay()) {
            recovery_begin();
            return;
        }
    } while (!local_await());
}

void recovery_unwind(void) {
    if (!context.main_thread || context_in_openmp()) {
        char message[256];
        snprintf(message, sizeof message,
                 "a failure met an MPI call in %s, which cannot be unwound; run with --dir to "
                 "resume from files, or make MPI calls from the main thread, outside parallel "
                 "regions",
                 context_in_openmp() ? "an OpenMP region" : "a thread");
        ending_give_up(1, message);
    }
    const char *obstacle = unwind_tables_missing_on_stack();
    if (obstacle) {
        char message[384];
        snprintf(message, sizeof message,
                 "a failure met an MPI call under a function of %s that has no unwind tables; run "
                 "with --dir to resume from files, or build it with -funwind-tables",
                 obstacle);
        ending_give_up(1, message);
    }
    recovery_begin();
    resil_unwind();
}

// Comes after the unwinding, in which destructors write, and before any replay, which reads.
static bool take_files_back(void) {
    return files_are_back || successor_is_this() || (files_are_back = file_rollback_files());
}

static void insist_on_files(void) {
    while (!take_files_back()) {
        repair();
        recovery_begin();
    }
}

static void begin_replay(struct reader journal) {
    kills_at(POINT_REPLAY);
    mute_begin();
    journal_replay(journal);
    reconfigure_begin_set_up();
    phase_enter(PHASE_REPLAYING);
}

void recovery_note_main_entry(void) {
    static struct findings findings;
    struct route *route = route_at(ROUTE_FROM_MAIN);
    protect_get(&route->protected_ranges);
    scan_for_anchors(&no_roots, &route->anchors);
    scan_for_fixups(&no_roots, &route->anchors, &findings);
    image_save(&main_entry, &no_roots, &route->anchors, &findings);
    routes_start_over();
}

static void check_libraries(const struct route *route) {
    struct problem problem = {0};
    if (job.has_units && phase_now() == PHASE_UNWINDING && !job.is_replacement &&
        !foreign_check_after_unwinding(&route->anchors.audit, &problem))
        report_fatal("cannot roll back: %s", problem.text);
}

static void restore(int index, struct reader image, const struct buffer *roots, bool replaying) {
    const struct route *route = route_at(index);
    check_libraries(route);
    // A library that is unloaded may wait for its threads.
    workers_go_on();
    libraries_restore(image_sections(image));
    if (replaying)
        mute_begin();
    else
        mute_end();
    kills_at(POINT_RESTORE);
    io_forget_real();
    datatypes_forget_real();
    process_forget_heap();
    protect_set(&route->protected_ranges);
    phase_enter(replaying ? PHASE_REPLAYING : PHASE_LIVE);
    image_restore(image, roots, &route->anchors, replaying);
    requests_forget_real();
}

static void announce_recovery(unsigned long long iteration, bool is_local) {
    report_recovery(job.is_replacement ? "replacement" : "survivor", is_local);
    if (!job.is_replacement)
        return;
    ending_start();
    if (is_local)
        report_say("rank %d died; a spare has taken over, and catches up from iteration %llu",
                   job.rank, iteration);
    else if (job.epoch)
        report_say("rank %d died; a spare has taken over, and the job goes on from iteration %llu",
                   job.rank, iteration);
    else
        report_say("rank %d died before the first checkpoint; a spare has taken over, and set-up "
                   "runs again",
                   job.rank);
}

static void announce_move(unsigned long long iteration) {
    report_event("move", "\"iteration\":%llu,\"role\":\"%s\"", iteration,
                 job.is_replacement ? "replacement" : "survivor");
    if (!job.is_replacement)
        return;
    ending_start();
    report_say("rank %d has moved to a spare on %s, at iteration %llu", job.rank, roster_host(),
               iteration);
}

static void announce(bool is_local) {
    unsigned long long iteration = schedule_iteration();
    events_begin();
    if (job.is_moving)
        announce_move(iteration);
    else if (!job.is_resuming)
        announce_recovery(iteration, is_local);
    else if (job.epoch)
        report_event("resume", "\"checkpoint\":%llu,\"iteration\":%llu",
                     (unsigned long long)flush_count.current, iteration);
    job.is_replacement = job.is_resuming = job.is_moving = false;
}

static void go_live_from_start(void) {
    phase_enter(PHASE_LIVE);
    job.start_time = context_now();
    requests_message_balance = 0;
    schedule_start_over();
    file_rollback_begin_epoch(true);
    announce(false);
    output_resume(job.rank, 0);
}

static void start_over(void) {
    output_free();
    restore(ROUTE_FROM_MAIN, reader_of(&main_entry), &no_roots, false);
    routes_start_over();
    go_live_from_start();
}

// The program is about to make its first change of a file, so it has nothing to take back.
static void start_in_place(void) {
    output_free();
    mute_end();
    descriptors_make_real();
    journal_mode = JOURNAL_RECORDING;
    go_live_from_start();
}

// The C library's functions cannot be unwound.
void recovery_take_over(void) {
    struct leg leg;
    recovery_begin();
    insist_on_files();
    bool has_leg = routes_next_leg(ROUTE_FROM_MAIN, &leg);
    if (!has_leg && job.is_early) {
        start_in_place();
        return;
    }
    // Before MPI_Init this process read its own clock, say, where the lost rank read another.
    must_return_to_main = !has_leg || !journal_continue_as_replay(leg.journal);
    if (!must_return_to_main)
        kills_at(POINT_REPLAY);
    reconfigure_begin_set_up();
    phase_enter(PHASE_REPLAYING);
    if (!job.is_early)
        recovery_reach_init();
}

void recovery_reach_init(void) {
    job.is_early = false;
    if (!must_return_to_main)
        return;
    must_return_to_main = false;
    journal_mode = JOURNAL_OFF;
    phase_enter(PHASE_UNWINDING);
    resil_unwind();
}

void recovery_return_to_main_entry(void) {
    if (!job.has_units && !job.is_replacement)
        report_fatal("a failure came outside resil_iterate, and only a program built with resilcc "
                     "can go back from there; start the job again");
    insist_on_files();
    struct leg leg;
    if (!routes_next_leg(ROUTE_FROM_MAIN, &leg)) {
        start_over();
        return;
    }
    restore(ROUTE_FROM_MAIN, reader_of(&main_entry), &no_roots, true);
    if (reconfigure_is_under_way())
        routes_start_over();
    begin_replay(leg.journal);
}

static void check_image(void) {
    const struct copy *own = cache_find(&job.own, job.epoch);
    if (own->sums.size && !blocks_are_sound(reader_of(&own->image), reader_of(&own->sums)))
        report_fatal("the checkpoint of rank %d in memory fails its checksum; look for faulty "
                     "memory or a write out of bounds",
                     job.rank);
}

static bool resume(struct resil_loop *loop, const struct buffer *roots) {
    struct reader image;
    check_image();
    const struct checkpoint_header *header = open_checkpoint(&image);
    if (reconfigure_compare(loop->route, roots))
        restore(loop->route, image, roots, true);
    reconfigure_judge(true);
    resume_commit();
    output_free();
    restore(loop->route, image, roots, false);
    reconfigure_apply();
    kills_at(POINT_RESUME);
    if (!comms_rebuild())
        return false;
    bool is_local = local_part() == LOCAL_GOES_BACK;
    if ((is_local && !local_catch_up()) || !transit_resume())
        return false;
    schedule_resume(header->position, frames_site_of(loop), is_local ? local_reunion() : 0);
    file_rollback_begin_epoch(true);
    if (!is_local)
        local_begin_interval();
    locks_serve(true);
    loop->recovered = job.is_replacement ? RESIL_AS_REPLACEMENT : RESIL_AS_SURVIVOR;
    announce(is_local);
    return true;
}

bool recovery_at_head(struct resil_loop *loop, const struct buffer *roots) {
    bool changed = false;
    for (struct leg leg; routes_on_the_way(loop->route); repair(), recovery_begin()) {
        if (!take_files_back())
            continue;
        changed = true;
        frames_mark_restored(loop);
        if (routes_next_leg(loop->route, &leg)) {
            reconfigure_compare(loop->route, roots);
            restore(loop->route, leg.departure, roots, true);
            reconfigure_judge(false);
            loop->exit = leg.exit;
            reconfigure_leave(loop, roots);
            begin_replay(leg.journal);
            return true;
        }
        loop->exit = RESIL_EXIT_NONE;
        if (successor_is_this())
            successor_await_switch();
        else if (resume(loop, roots) && reconfigure_save(loop, roots))
            return true;
    }
    loop->exit = RESIL_EXIT_OUTWARD;
    return changed;
}

void recovery_diverge(const char *format, ...) {
    char place[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    report_fatal(
        "rank %d cannot be restored: when its set-up ran again it came to %s, which it did "
        "not the first time; set-up may depend only on arguments, files, MPI "
        "results, clocks and entropy",
        job.rank, place);
}
