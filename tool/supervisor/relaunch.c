#include "supervisor/relaunch.h"

#include "base/clock.h"
#include "common/cleanup.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"
#include "options/markers.h"
#include "supervisor/events.h"
#include "supervisor/exit_status.h"
#include "supervisor/launch.h"
#include "supervisor/levels.h"
#include "supervisor/node_memory.h"
#include "supervisor/probe.h"
#include "supervisor/reaper.h"
#include "supervisor/staging.h"
#include "supervisor/summary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// How often a checkpoint goes to the temporary directory, if spares or node memory serve for most
// failures.
static const char fallback_file_every[] = "1h", fallback_flush_every[] = "10";

// How the launches so far have fared.
struct history {
    double start_time;
    int relaunches;
    size_t hosts;  // that were left when the last launch began
    int fruitless; // relaunches in a row that have got no further
    uint64_t furthest;
    int spares_before;          // if the last launch asked for more; else negative
    uint64_t failed_checkpoint; // the one that the last launch resumed from
};

// The ranks may run in another directory.
static void make_absolute(const char *variable, const char *path) {
    if (!path)
        return;
    char *absolute = path_absolute(path);
    setenv(variable, absolute, 1);
    free(absolute);
}

// Returns NULL if the job needs none.
static char *make_temporary_directory(const struct job *job) {
    if (!job->may_relaunch || job->options.dir)
        return NULL;
    cleanup_begin();
    char *path = path_absolute(".resil-checkpoints-XXXXXX");
    if (!mkdtemp(path))
        fail_usage("cannot make a directory for checkpoints here: %s; name one with --dir",
                   strerror(errno));
    cleanup_remove_tree_later(path);
    setenv("RESIL_DIR", path, 1);
    if (job->files_seldom)
        setenv("RESIL_FILE_EVERY", fallback_file_every, 0);
    else
        say("checkpoints go to %s, which is removed at the end; --dir keeps them", path_base(path));
    return path;
}

// Returns whether the job's checkpoints go to node memory.
static bool watch_hosts(struct run *run) {
    struct job *job = &run->job;
    if (!job->wants_node_memory &&
        (job->allocation.count < 2 || !(job->may_relaunch || job->options.spares > 0)))
        return false;
    run->monitor = host_monitor_create(&job->allocation, job->options.silence_limit);
    if (job->wants_node_memory)
        node_memory_choose();
    bool do_last = run->monitor && host_monitor_start_sentinels(run->monitor, job->launcher.kind);
    if (job->wants_node_memory && !do_last) {
        node_memory_forgo();
    } else if (job->wants_node_memory && !job->options.dir) {
        setenv("RESIL_KEEP", "2", 0);
        setenv("RESIL_FLUSH_EVERY", fallback_flush_every, 0);
    }
    return job->wants_node_memory && do_last;
}

static struct relay *prepare_relay(const struct job *job, const char *record) {
    unsetenv(MARKER_VARIABLE);
    enum tag_style style = launcher_tag_style(&job->launcher);
    if ((job->options.spares == 0 && !job->may_relaunch) || style == TAGS_UNUSABLE)
        return NULL;
    const char *rival =
        style == TAGS_NEEDLESS ? NULL : tags_find_rival_option(job->launcher.command.items);
    if (!rival)
        return relay_create(job->ranks, style, record, job->options.dir);
    say("mpirun's %s leaves the output to mpirun, so spares print too and a recovery repeats "
        "lines; drop it to see each line once",
        rival);
    return NULL;
}

// The runtime counts from its own start. Returns false if no time is left.
static bool pass_time_left(const struct job *job, const struct history *history) {
    if (job->options.time_limit == 0)
        return true;
    double left = job->options.time_limit - (clock_now() - history->start_time);
    char *text = text_format("%.3fs", left);
    setenv("RESIL_TIME_LIMIT", text, 1);
    free(text);
    return left >= 0.001;
}

// Spares go before any host is crowded. A host whose slots are not given is taken to be like this.
static void fit_to_hosts_left(struct run *run) {
    struct job *job = &run->job;
    if (job->options.spare_hosts > 0 && placement_make(&job->allocation, levels_placement(job)))
        return;
    long slots = allocation_slots_left(&job->allocation, sysconf(_SC_NPROCESSORS_ONLN));
    int room = slots > job->ranks ? (int)(slots - job->ranks) : 0;
    if (room < job->options.spares) {
        say("the hosts that are left have room for %d of the %d spares", room, job->options.spares);
        levels_set_spares(job, room);
        if (room == 0)
            unsetenv("RESIL_RECOVERY");
    }
    if (slots < job->ranks)
        say("the hosts that are left have %ld slots for %d ranks, so they are oversubscribed",
            slots, job->ranks);
}

// Only while the others have room for the ranks. Returns whether any is left out.
static bool leave_out_sick_hosts(struct run *run) {
    struct roster roster = record_read_roster(run->record);
    bool has_any = false;
    for (const struct roster_entry *at = roster.entries; at < roster.entries + roster.count; at++) {
        struct host *host =
            at->is_shunned ? allocation_find(&run->job.allocation, at->host, NULL) : NULL;
        if (!host || host->is_lost)
            continue;
        host->is_lost = true;
        if (allocation_slots_left(&run->job.allocation, sysconf(_SC_NPROCESSORS_ONLN)) <
            run->job.ranks)
            host->is_lost = false;
        else
            say("%s was evacuated, and is left out from now on", host->name);
        has_any |= host->is_lost;
    }
    free(roster.entries);
    return has_any;
}

// A launch that lost a host says nothing against its checkpoint, nor does one with another
// build or set-up than the checkpoint's.
static void note_failure(const struct run *run, struct history *history,
                         const struct record_header *header, bool has_lost_host) {
    bool got_further = header->furthest > history->furthest;
    if (got_further) {
        history->furthest = header->furthest;
        history->fruitless = 0;
    }
    uint64_t checkpoint = has_lost_host || header->has_changed_job ? 0 : header->resumed_from;
    if (checkpoint != 0 && checkpoint == history->failed_checkpoint && !got_further)
        RECORD_SET(run->record, set_aside, checkpoint);
    history->failed_checkpoint = checkpoint;
}

static char *describe_failure(const struct run *run, const struct tally *tally,
                              struct launch_outcome outcome) {
    if (outcome.has_lost_host)
        return text_format("a host was lost");
    if (tally->first_crashed >= 0)
        return text_format("rank %d crashed (%s)", tally->first_crashed,
                           strsignal(tally->crash_signal));
    if (tally->give_up_status >= 0)
        return text_format("the running job could not recover");
    if (tally->started == 0)
        return text_format("the launch failed before MPI_Init");
    return text_format("a process died, and %s ended with status %d",
                       launcher_title(&run->job.launcher), outcome.launcher_status);
}

static void note_relaunch(const struct run *run, struct history *history, const char *cause) {
    history->relaunches++;
    unsetenv("RESIL_MOVE");
    cJSON *event = events_begin(EVENT_RELAUNCH);
    cJSON_AddNumberToObject(event, "number", history->relaunches);
    cJSON_AddNumberToObject(event, "furthest", (double)history->furthest);
    cJSON_AddNumberToObject(event, "spares", run->job.options.spares);
    cJSON_AddStringToObject(event, "cause", cause);
    events_write(event);
}

// Says why not, if not.
static bool may_try_again(const struct run *run, const struct history *history,
                          struct launch_outcome outcome) {
    if (outcome.has_left_processes)
        say("not relaunching: a process of the job outlasts SIGKILL, and might yet write; run the "
            "command again once it is gone");
    else if (run->job.allocation.count > 0 && allocation_hosts_left(&run->job.allocation) == 0)
        say("not relaunching: no host is left");
    else if (history->fruitless >= run->job.options.retries)
        say("giving up after %d relaunches that got no further; --retries sets that number",
            history->fruitless);
    else
        return true;
    return false;
}

static bool has_lost_hosts(const struct run *run, const struct history *history) {
    return allocation_hosts_left(&run->job.allocation) < history->hosts;
}

static bool prepare_relaunch(struct run *run, struct history *history, const struct tally *tally,
                             struct launch_outcome outcome) {
    // Only a job with spare hosts may begin without one that it was given.
    bool is_first_start = tally->started == 0 && history->relaunches == 0;
    if (tally->started == 0 && !has_lost_hosts(run, history) &&
        (!is_first_start || run->job.options.spare_hosts > 0))
        probe_hosts(run);
    outcome.has_lost_host |= has_lost_hosts(run, history);
    if (is_first_start && !outcome.has_lost_host)
        return false;
    note_failure(run, history, &tally->header, outcome.has_lost_host);
    if (!may_try_again(run, history, outcome))
        return false;
    if (leave_out_sick_hosts(run) || outcome.has_lost_host)
        fit_to_hosts_left(run);
    history->fruitless++;
    char *cause = describe_failure(run, tally, outcome);
    say("%s; relaunching (try %d of %d)", cause, history->fruitless, run->job.options.retries);
    note_relaunch(run, history, cause);
    free(cause);
    return true;
}

// Returns whether the launch has ended only over the number of spares, and so another follows.
static bool relaunch_for_spares(struct run *run, struct history *history,
                                const struct tally *tally) {
    int spares_before = history->spares_before;
    history->spares_before = tally->header.spares_wanted ? run->job.options.spares : -1;
    if (tally->header.spares_wanted)
        levels_set_spares(&run->job, (int)tally->header.spares_wanted);
    if (tally->header.spares_wanted && tally->stopped > 0) {
        if (leave_out_sick_hosts(run) || has_lost_hosts(run, history))
            fit_to_hosts_left(run);
        note_relaunch(run, history, "more spares were asked for");
        return true;
    }
    if (tally->started > 0 || spares_before < 0 || spares_before >= run->job.options.spares)
        return false;
    say("the launcher has no room for %d spares, so the job goes on with %d",
        run->job.options.spares, spares_before);
    levels_set_spares(&run->job, spares_before);
    note_relaunch(run, history, "there was no room for more spares");
    return true;
}

// Returns the job's exit status. `*is_stopped` tells STATUS_STOPPED from a program's own 75.
static int launch_until_done(struct run *run, bool *is_stopped) {
    const struct job *job = &run->job;
    struct history history = {.start_time = clock_now(), .spares_before = -1};
    for (;;) {
        history.hosts = allocation_hosts_left(&job->allocation);
        struct launch_outcome outcome = launch_job(run);
        struct tally tally = record_tally(run->record, job->ranks);
        bool was_unprotected = tally.started == 0 && outcome.launcher_status == 0 &&
                               history.relaunches == 0 && !outcome.has_lost_host;
        bool has_failed = job->may_relaunch && !was_unprotected &&
                          !exit_status_is_final(&tally, job->ranks) && record_exists(run->record);
        bool is_due = run->is_stopping || tally.header.stop || !pass_time_left(job, &history);
        if (has_failed && !is_due && relaunch_for_spares(run, &history, &tally))
            continue;
        *is_stopped = has_failed && (tally.stopped > 0 || is_due);
        if (*is_stopped && tally.stopped == 0)
            say("the job failed when it was due to stop; run the same command to resume from the "
                "last checkpoint");
        if (*is_stopped)
            return STATUS_STOPPED;
        if (!has_failed || !prepare_relaunch(run, &history, &tally, outcome))
            return exit_status_of_job(job, run->record, outcome.launcher_status);
    }
}

int relaunch_supervise(struct job request) {
    struct run run = {.job = request};
    const struct job *job = &run.job;
    unsetenv("RESIL_QUIET"); // it is not for the ranks
    if (job->may_relaunch)
        run.input = stdin_replay_create();
    if (job->options.events)
        events_open(job->options.events);
    if (job->options.stage.is_wanted)
        staging_start();
    make_absolute("RESIL_DIR", job->options.dir);
    make_absolute("RESIL_LOCAL_DIR", job->options.local_dir);
    unsetenv(NODE_MEMORY_VARIABLE);
    levels_announce(job, watch_hosts(&run));
    char *temporary_directory = make_temporary_directory(job);
    run.stops_when_warned = job->options.dir != NULL;
    if (run.stops_when_warned && run.job.allocation.count > 0)
        launcher_block_daemon_signals(&job->launcher);
    run.record = record_create(job->ranks);
    setenv(RECORD_VARIABLE, run.record, 1);
    events_set_record(run.record);
    if (!job->options.dir)
        events_claim_file();
    int reaper = reaper_start(run.record, job->launcher.kind);
    cleanup_spare_children();
    run.relay = prepare_relay(job, run.record);

    bool is_stopped;
    double start = clock_now();
    int status = launch_until_done(&run, &is_stopped);
    launch_dismiss_sentinels(&run);
    reaper_dismiss(reaper);
    // An earlier job's events must not pass for those of one that has failed to start.
    if (record_tally(run.record, job->ranks).abort_status < 0)
        events_claim_file();
    if (is_stopped && temporary_directory) {
        cleanup_keep(temporary_directory);
        say("the checkpoints are kept; resume with --dir %s", path_base(temporary_directory));
    }
    launch_finish_output(&run);
    summary_print(&run, status, is_stopped, clock_now() - start);
    // One more warning, held back until the exit, would replace the status.
    if (run.stops_when_warned) {
        signal(SIGTERM, SIG_IGN);
        signal(SIGUSR1, SIG_IGN);
    }

    if (run.relay)
        relay_free(run.relay);
    if (run.input)
        stdin_replay_free(run.input);
    allocation_free(&run.job.allocation);
    words_free(&run.job.launcher.command);
    free(run.record);
    free(temporary_directory);
    return status;
}
