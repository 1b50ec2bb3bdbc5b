#include "recovery/rollback.h"

#include "base/context.h"
#include "base/spill.h"
#include "checkpoint/cadence.h"
#include "checkpoint/checkpoint.h"
#include "checkpoint/files/file_rollback.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/schedule.h"
#include "checkpoint/unchanged.h"
#include "files/children.h"
#include "files/mute.h"
#include "files/saved_descriptors.h"
#include "job/ending.h"
#include "job/kills.h"
#include "job/output.h"
#include "message_log/local_recovery.h"
#include "migrate/successor.h"
#include "mpi/comms.h"
#include "mpi/datatypes.h"
#include "mpi/io.h"
#include "mpi/locks.h"
#include "mpi/transit.h"
#include "process/libraries.h"
#include "process/process.h"
#include "process/workers.h"
#include "reconfigure/reconfigure.h"
#include "recovery/announce.h"
#include "recovery/deferral.h"
#include "recovery/resume.h"
#include "recovery/unwind_tables.h"
#include "replay/mode.h"
#include "replay/protect.h"
#include "store/blocks.h"
#include "store/cache.h"
#include "store/journal.h"

#include <stdio.h>
#include <string.h>

static const struct buffer no_roots;
static struct buffer main_entry = IMAGE_BUFFER;
static double replay_start;
static bool files_are_back, must_return_to_main, has_started_before_main;

static const struct buffer *own_checkpoint(void) {
    return &cache_find(&caches.own, caches.epoch)->image;
}

void rollback_begin(void) {
    if (resume_is_pending() && job.spares < settings.spares)
        ending_give_up(1, "a process died while the job was resuming; start it again");
    // The undisturbed run does not print what destructors do on the way back.
    mute_begin();
    children_end_all();
    schedule_pause();
    routes_aim(successor_is_this() ? successor.leg
               : caches.epoch      ? checkpoint_header_in(own_checkpoint())->leg
                                   : LEG_OF_MAIN);
    files_are_back = false;
    locks_serve(false);
    journal_mode = JOURNAL_OFF;
    phase_enter(PHASE_UNWINDING);
}

// No process can run the constructors a second time.
static void refuse_start_over(void) {
    if (has_started_before_main)
        ending_give_up(1, "a process died before the first checkpoint of a program that starts MPI "
                          "before main; start the job again");
}

void rollback_unwind(void) {
    if (!executable.is_in_main)
        refuse_start_over();
    // Some threads might wait at a head for others that never come.
    if (context_in_openmp() && executable.has_parallel_loops)
        ending_give_up(1,
                       "a failure met an MPI call in the team that runs the loop, which cannot be "
                       "unwound; run with --dir to resume from files, or put the parallel regions "
                       "inside the loop");
    bool must_wait = deferral_holds_here();
    const char *obstacle = unwind_tables_missing_on_stack();
    if (obstacle && !must_wait) {
        char message[384];
        snprintf(message, sizeof message,
                 "a failure met an MPI call under a function of %s that has no unwind tables; run "
                 "with --dir to resume from files, or build it with -funwind-tables",
                 obstacle);
        ending_give_up(1, message);
    }
    rollback_begin();
    if (must_wait)
        deferral_begin();
    resil_unwind();
}

bool rollback_undo(void) {
    return files_are_back || successor_is_this() || (files_are_back = file_rollback_files());
}

static void begin_replay(struct reader journal) {
    kills_at(POINT_REPLAY);
    mute_begin();
    journal_replay(journal);
    journal_read_if_next(SIGNATURE_OF_CONSTRUCTORS, &(struct reader){0});
    reconfigure_begin_set_up();
    phase_enter(PHASE_REPLAYING);
}

void rollback_note_start_before_main(void) {
    has_started_before_main = true;
    if (phase_now() == PHASE_LIVE)
        routes_start_over();
}

// What constructors have got from MPI becomes the first entry of main's segment.
static void start_main_segment(void) {
    SCOPED_BUFFER(constructors);
    bool is_logged = has_started_before_main && journal_mode == JOURNAL_RECORDING;
    bool is_complete = !is_logged || journal_is_complete();
    if (is_logged)
        journal_save(&constructors);
    routes_start_over();
    void *entry = is_logged ? journal_write(SIGNATURE_OF_CONSTRUCTORS,
                                            is_complete ? constructors.size : SIZE_MAX)
                            : NULL;
    if (entry)
        memcpy(entry, constructors.data, constructors.size);
}

void rollback_note_main_entry(void) {
    static struct findings findings;
    struct route *route = route_at(ROUTE_FROM_MAIN);
    protect_get(&route->protected_ranges);
    scan_for_anchors(&no_roots, &route->anchors);
    scan_for_fixups(&no_roots, &route->anchors, &findings);
    image_save(&main_entry, &no_roots, &route->anchors, &findings);
    spill_seal(&main_entry);
    start_main_segment();
    if (has_started_before_main && phase_now() == PHASE_REPLAYING)
        rollback_replay_from_main();
}

static void check_libraries(const struct route *route) {
    struct problem problem = {0};
    if (executable.has_units && phase_now() == PHASE_UNWINDING && !job.is_replacement &&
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
    unchanged_forget();
    io_forget_real();
    datatypes_forget_real();
    process_forget_heap();
    protect_set(&route->protected_ranges);
    phase_enter(replaying ? PHASE_REPLAYING : PHASE_LIVE);
    image_restore(image, roots, &route->anchors, replaying);
    requests_forget_real();
}

static void go_live_from_start(void) {
    phase_enter(PHASE_LIVE);
    cadence_set_up_start = context_now();
    requests_message_balance = 0;
    schedule_start_over();
    file_rollback_begin_epoch(true);
    announce_resume(false);
    output_resume(job.rank, 0);
}

static void replay_constructors(void) {
    struct leg leg;
    // The log of format 1 has no such entry.
    static const uint64_t empty_segment[2];
    struct reader constructors = {(const char *)empty_segment, sizeof empty_segment};
    if (!routes_next_leg(ROUTE_FROM_MAIN, &leg))
        refuse_start_over();
    if (replay_is_reconfiguring())
        report_fatal("--reconfigure cannot change a program that starts MPI before main; call "
                     "MPI_Init in main, or resume without the flag");
    journal_replay(leg.journal);
    journal_read_if_next(SIGNATURE_OF_CONSTRUCTORS, &constructors);
    begin_replay(constructors);
}

static void start_over(void) {
    refuse_start_over();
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
void rollback_replay_in_place(bool is_early) {
    replay_start = context_now();
    if (has_started_before_main) {
        replay_constructors();
        return;
    }
    struct leg leg;
    bool has_leg = routes_next_leg(ROUTE_FROM_MAIN, &leg);
    if (!has_leg && is_early) {
        start_in_place();
        return;
    }
    // Before MPI_Init this process read its own clock, say, where the lost rank read another.
    must_return_to_main = !has_leg || !journal_continue_as_replay(leg.journal);
    if (!must_return_to_main)
        kills_at(POINT_REPLAY);
    reconfigure_begin_set_up();
    phase_enter(PHASE_REPLAYING);
    if (!is_early)
        rollback_reach_init();
}

void rollback_reach_init(void) {

    if (!must_return_to_main)
        return;
    must_return_to_main = false;
    journal_mode = JOURNAL_OFF;
    phase_enter(PHASE_UNWINDING);
    resil_unwind();
}

void rollback_replay_from_main(void) {

    struct leg leg;
    if (!routes_next_leg(ROUTE_FROM_MAIN, &leg)) {
        start_over();
        return;
    }
    restore(ROUTE_FROM_MAIN, reader_of(&main_entry), &no_roots, true);
    if (replay_is_reconfiguring())
        routes_start_over();
    begin_replay(leg.journal);
}

void rollback_replay_from_loop(struct resil_loop *loop, const struct buffer *roots,
                               struct leg leg) {
    reconfigure_compare(loop->route, roots);
    restore(loop->route, leg.departure, roots, true);
    reconfigure_judge(false);
    loop->exit = leg.exit;
    reconfigure_leave(loop, roots);
    begin_replay(leg.journal);
}

static void check_image(void) {
    const struct copy *own = cache_find(&caches.own, caches.epoch);
    if (own->sums.size)
        blocks_require_sound(reader_of(&own->image), reader_of(&own->sums), job.rank);
}

void rollback_restore(struct resil_loop *loop, const struct buffer *roots) {
    double replay_seconds = context_now() - replay_start;
    if (job.is_replacement && !job.is_resuming)
        report_event(EVENT_REPLAY, "\"seconds\":" SECONDS_FORMAT, IN_PARTS(replay_seconds));
    check_image();
    struct reader image = checkpoint_image_in(own_checkpoint());
    if (reconfigure_compare(loop->route, roots))
        restore(loop->route, image, roots, true);
    reconfigure_judge(true);
    resume_commit();
    output_free();
    restore(loop->route, image, roots, false);
    reconfigure_apply();
}

bool rollback_resume(struct resil_loop *loop) {
    kills_at(POINT_RESUME);
    if (!comms_rebuild() || !windows_rebuild())
        return false;
    bool is_local = local_part() == LOCAL_GOES_BACK;
    if ((is_local && !local_catch_up()) || !transit_resume())
        return false;
    schedule_resume(checkpoint_header_in(own_checkpoint())->position, frames_site_of(loop),
                    is_local ? local_reunion() : 0);
    file_rollback_begin_epoch(true);
    if (!is_local)
        local_begin_interval();
    locks_serve(true);
    loop->recovered = job.is_replacement ? RESIL_AS_REPLACEMENT : RESIL_AS_SURVIVOR;
    announce_resume(is_local);
    flush_discard_images();
    return true;
}
