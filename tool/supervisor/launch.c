#include "supervisor/launch.h"

#include "base/clock.h"
#include "common/cleanup.h"
#include "common/network.h"
#include "common/paths.h"
#include "common/text.h"
#include "options/markers.h"
#include "options/profiles.h"
#include "options/snapshots.h"
#include "stager/stager.h"
#include "supervisor/daemons.h"
#include "supervisor/events.h"
#include "supervisor/heartbeat.h"
#include "supervisor/levels.h"
#include "supervisor/node_memory.h"
#include "supervisor/record.h"
#include "supervisor/shims.h"
#include "supervisor/staging.h"
#include "supervisor/summary.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const double record_poll_seconds = 1;
static const double monitor_poll_seconds = 0.02;

// How long mpirun has to end a job that was aborted or interrupted, before it is ended itself.
static const double grace_seconds = 3;
// It would wait for a silent host for minutes.
static const double lost_host_grace_seconds = 1;
// srun ends once Slurm has seen its tasks gone.
static const double srun_grace_seconds = 10;

// How long output may go on arriving after mpirun has ended. A process that it left behind, such as
// an ssh master, can hold the streams open for ever.
static const double linger_seconds = 1;

struct launch {
    struct run *run;
    struct daemons daemons;
    pid_t launcher;   // 0 once it has ended
    int interruption; // the signal that has ended the job, or 0
    double deadline;  // for the launcher to end
    struct launch_outcome outcome;
};

static struct words list_variables(void) {
    static const char *const others[] = {
        MARKER_VARIABLE,       RECORD_VARIABLE,       HEARTBEAT_VARIABLE,
        LAUNCHER_VARIABLE,     LAUNCHER_JOB_VARIABLE, LAUNCHER_COORDINATOR_VARIABLE,
        TICKET_VARIABLE,       ORIGIN_VARIABLE,       SNAPSHOTS_VARIABLE,
        SNAPSHOTS_AT_VARIABLE, NODE_MEMORY_VARIABLE,  PROFILE_VARIABLE,
        STOP_AT_VARIABLE};
    struct words variables = {0};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (text_from_environment(others[i]))
            words_add(&variables, others[i]);
    for (size_t i = 0; i < option_spec_count; i++)
        if (text_from_environment(option_specs[i].variable))
            words_add(&variables, option_specs[i].variable);
    return variables;
}

static struct words make_command(struct run *run) {
    struct job *job = &run->job;
    bool is_placed = job->allocation.count > 1 && !launcher_has_mapping(&job->launcher) &&
                     placement_make(&job->allocation, levels_placement(job));
    struct words variables = list_variables();
    struct words command = launcher_command(
        &job->launcher, (struct launch_request){.processes = job->ranks + job->options.spares,
                                                .tolerates_faults = levels_tolerate_faults(job),
                                                .tags_output = run->relay != NULL,
                                                .allocation = &job->allocation,
                                                .is_placed = is_placed,
                                                .variables = &variables});
    words_free(&variables);
    if (job->options.stage.is_wanted)
        staging_wrap(&command);
    char *self = path_in_installation("bin/resil");
    if (run->monitor)
        WORDS_ADD(&command, self, SENTINEL_COMMAND);
    if (job->may_relaunch && job->launcher.kind == LAUNCHER_SLURM)
        WORDS_ADD(&command, self, WITNESS_COMMAND);
    free(self);
    // Open MPI looks in the current directory as well as on PATH, and not every launcher does.
    char *local = path_names_program(job->program[0]) ? NULL : text_format("./%s", job->program[0]);
    words_add(&command, local ? local : job->program[0]);
    words_add_array(&command, (const char *const *)job->program + 1);
    free(local);
    return command;
}

// A scheduler signals the launcher too, which would kill the ranks before they could stop. srun
// takes signals even while they are blocked, but can at least be kept from those for the group.
static struct signal_setup choose_signal_setup(const struct run *run) {
    const struct launcher *launcher = &run->job.launcher;
    bool is_shielded = run->stops_when_warned && launcher->kind != LAUNCHER_NONE;
    return (struct signal_setup){
        .blocks_warnings = is_shielded,
        .has_own_group = is_shielded && launcher_is_client(launcher->kind) && !isatty(STDIN_FILENO),
        .orphan_signal = run->job.may_relaunch ? launcher_end_signal(launcher) : SIGTERM};
}

static void open_record(struct run *run) {
    const struct job *job = &run->job;
    struct setting setting = {.pid = getpid(),
                              .ranks = job->ranks,
                              .spares = job->options.spares,
                              .launches = ++run->launches,
                              .has_dir = job->options.dir != NULL,
                              .may_relaunch = job->may_relaunch,
                              .may_have_spares = job->may_have_spares,
                              .watches_hosts = run->monitor,
                              .is_quiet = job->options.quiet};
    snprintf(setting.host, sizeof setting.host, "%s", network_own_name());
    record_reset(run->record, setting);
}

static void start(struct launch *launch) {
    struct run *run = launch->run;
    if (run->launches > 0 && run->job.options.stage.is_wanted)
        staging_prepare_relaunch();
    // The last step holds its processors until Slurm has noticed a lost host, which takes minutes.
    if (run->launches > 0 && getenv("SLURM_JOB_ID"))
        setenv("SLURM_OVERLAP", "1", 0);
    open_record(run);
    if (run->monitor)
        host_monitor_begin_launch(run->monitor);
    struct redirection streams = {0};
    if (run->relay)
        relay_open(run->relay, run->job.options.spares, &streams);
    if (run->input)
        stdin_replay_open(run->input, &streams);
    struct words command = make_command(run);
    int inherited = run->monitor && run->job.options.spares > 0
                        ? daemons_prepare(&launch->daemons, run->job.allocation.count, &command)
                        : -1;
    launch->launcher = process_start_with(&command, streams, choose_signal_setup(run));
    if (inherited >= 0)
        close(inherited);
    words_free(&command);
    if (run->relay)
        relay_start(run->relay);
    if (run->input)
        stdin_replay_start(run->input);
}

static void signal_launcher(const struct launch *launch, int signal_number) {
    if (launch->launcher != 0)
        kill(launch->launcher, signal_number);
}

static void begin_grace(struct launch *launch, double seconds) {
    double deadline = clock_now() + seconds;
    if (deadline < launch->deadline)
        launch->deadline = deadline;
}

static void ask_for_stop(struct launch *launch) {
    if (launch->run->is_stopping)
        return;
    launch->run->is_stopping = true;
    RECORD_SET(launch->run->record, stop, 1);
    signal_launcher(launch, SIGCONT);
}

static void interrupt(struct launch *launch, const siginfo_t *details) {
    // The terminal has signalled mpirun too, which takes a second Ctrl-C as "do not clean up". To
    // srun, one Ctrl-C only asks how the job is doing.
    if (details->si_code != SI_KERNEL || launcher_is_client(launch->run->job.launcher.kind))
        signal_launcher(launch, choose_signal_setup(launch->run).orphan_signal);
    if (launch->interruption == 0)
        launch->interruption = details->si_signo;
    begin_grace(launch, grace_seconds);
}

// Waits up to `seconds` for a signal, and acts on all that have come.
static void take_signals(struct launch *launch, double seconds) {
    siginfo_t details;
    for (int number; (number = cleanup_await_signal(seconds, &details)) != 0; seconds = 0) {
        if (launch->run->stops_when_warned && (number == SIGTERM || number == SIGUSR1))
            ask_for_stop(launch);
        else if ((number == SIGUSR1 || number == SIGUSR2) && details.si_code != SI_KERNEL)
            signal_launcher(launch, number);
        else if (number != SIGCHLD)
            interrupt(launch, &details);
    }
}

static bool has_had_processes(const struct run *run, const char *host) {
    struct roster roster = record_read_roster(run->record);
    bool has = false;
    for (size_t i = 0; i < roster.count; i++)
        has |= text_equal(roster.entries[i].host, host);
    free(roster.entries);
    return has;
}

// MPI_Init waits for ever for a process that has died.
static bool goes_on_without(const struct launch *launch, const char *host) {
    const struct run *run = launch->run;
    return record_tally(run->record, run->job.ranks).started == run->job.ranks &&
           (daemons_go_on_without(&launch->daemons, host) || !has_had_processes(run, host));
}

// A daemon may die alone, or only its connection, so its ranks count as dead only once their host's
// sentinel is lost or has killed them. mpirun ends once its ranks are killed. Open MPI 4's crashes
// if it is signalled meanwhile.
static void look_at_hosts(struct launch *launch) {
    struct host_monitor *monitor = launch->run->monitor;
    host_monitor_poll(monitor);
    // Hydra would go on waiting for the srun that started its proxies.
    if (launch->outcome.has_lost_host && launch->run->job.launcher.kind == LAUNCHER_HYDRA &&
        host_monitor_is_clear(monitor))
        begin_grace(launch, 0);
    if (launch->outcome.has_lost_host)
        return;
    bool goes_on = true;
    for (const char *host; (host = daemons_next_unreachable(&launch->daemons));)
        goes_on &= host_monitor_clear_host(monitor, host);
    for (const char *host; goes_on && (host = host_monitor_next_emptied(monitor));) {
        record_note_emptied(launch->run->record, host, launch->run->launches);
        goes_on = goes_on_without(launch, host);
    }
    if (goes_on)
        return;
    launch->outcome.has_lost_host = true;
    host_monitor_clear_hosts(monitor);
    begin_grace(launch, lost_host_grace_seconds);
}

static void look_at_record(struct launch *launch) {
    events_collect();
    if (RECORD_GET(launch->run->record, has_ended))
        begin_grace(launch, grace_seconds);
}

static void supervise(struct launch *launch) {
    double next_look = clock_now() + record_poll_seconds;
    double checkpoint_due = clock_now() + summary_first_checkpoint_due(launch->run);
    while (launch->launcher != 0 && clock_now() < launch->deadline) {
        take_signals(launch, launch->run->monitor ? monitor_poll_seconds : record_poll_seconds);
        if (process_poll(launch->launcher, &launch->outcome.launcher_status))
            launch->launcher = 0;
        if (launch->run->monitor && launch->interruption == 0)
            look_at_hosts(launch);
        if (clock_now() >= next_look) {
            look_at_record(launch);
            next_look = clock_now() + (record_poll_seconds / 2);
        }
        if (clock_now() >= checkpoint_due) {
            summary_warn_if_no_checkpoint(launch->run);
            checkpoint_due = HUGE_VAL;
        }
    }
    // Killed outright, srun would leave its step running.
    if (launch->launcher != 0 && launcher_is_client(launch->run->job.launcher.kind)) {
        signal_launcher(launch, SIGHUP);
        double deadline = clock_now() + (launch->outcome.has_lost_host ? lost_host_grace_seconds
                                                                       : srun_grace_seconds);
        while (!process_poll(launch->launcher, &launch->outcome.launcher_status) &&
               clock_now() < deadline)
            take_signals(launch, record_poll_seconds);
    }
    launch->launcher = 0;
}

static void await_clear_hosts(struct launch *launch) {
    static const double poll_seconds = 0.01;
    struct host_monitor *monitor = launch->run->monitor;
    host_monitor_clear_hosts(monitor);
    for (host_monitor_poll(monitor); !host_monitor_is_clear(monitor) && launch->interruption == 0;
         host_monitor_poll(monitor))
        take_signals(launch, poll_seconds);
}

static void clear_away(struct launch *launch) {
    const struct job *job = &launch->run->job;
    struct tally tally = record_tally(launch->run->record, job->ranks);
    bool has_finished = tally.exited == job->ranks || tally.stopped == job->ranks;
    daemons_close(&launch->daemons);
    if (launch->run->monitor && !has_finished)
        await_clear_hosts(launch);
    bool has_failed = launch->deadline != HUGE_VAL || launch->outcome.launcher_status != 0;
    if (job->may_relaunch && (has_failed || !has_finished))
        launch->outcome.has_left_processes = !cleanup_kill_descendants();
    else if (has_failed)
        cleanup_end_descendants();
}

// Waits for the last of the output, however slow its reader, unless the job has been interrupted.
static void drain(struct launch *launch) {
    struct relay *relay = launch->run->relay;
    double deadline = clock_now() + linger_seconds;
    for (bool done = false; !done;) {
        done = relay_is_done(relay);
        take_signals(launch, done ? 0 : linger_seconds);
        if (clock_now() < deadline)
            continue;
        if (launch->interruption != 0)
            break;
        relay_close_inlets(relay);
    }
}

static void finish_output(struct launch *launch) {
    if (!launch->run->relay || !relay_is_done(launch->run->relay))
        return;
    relay_finish(launch->run->relay);
    drain(launch);
}

void launch_dismiss_sentinels(struct run *run) {
    if (run->monitor)
        host_monitor_free(run->monitor);
    run->monitor = NULL;
}

static void die_if_interrupted(struct launch *launch) {
    if (launch->interruption == 0)
        return;
    finish_output(launch);
    launch_dismiss_sentinels(launch->run);
    cleanup_die_of(launch->interruption);
}

struct launch_outcome launch_job(struct run *run) {
    struct launch launch = {.run = run, .deadline = HUGE_VAL, .outcome.launcher_status = 1};
    start(&launch);
    supervise(&launch);
    clear_away(&launch);
    events_collect();
    if (run->input)
        stdin_replay_stop(run->input);
    if (run->relay)
        drain(&launch);
    take_signals(&launch, 0);
    die_if_interrupted(&launch);
    return launch.outcome;
}

void launch_pause(struct run *run, double seconds) {
    struct launch none = {.run = run};
    take_signals(&none, seconds);
    die_if_interrupted(&none);
}

void launch_finish_output(struct run *run) {
    struct launch none = {.run = run};
    finish_output(&none);
    if (none.interruption != 0)
        cleanup_die_of(none.interruption);
}
