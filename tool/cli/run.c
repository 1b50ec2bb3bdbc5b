// `resil run`: launches a job under mpirun and watches over it.
#include "cli/commands.h"
#include "cli/job.h"
#include "cli/relay.h"
#include "cli/tags.h"
#include "cli/verdict.h"
#include "common/cleanup.h"
#include "common/clock.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/process.h"
#include "common/text.h"
#include "options/markers.h"
#include "options/record.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const double poll_seconds = 1;

// How long mpirun has to end a job that was aborted or interrupted, before it is ended itself.
static const double grace_seconds = 3;

// How long output may go on arriving after mpirun has ended. A process that it left behind, such as
// an ssh master, can hold the streams open for ever.
static const double linger_seconds = 1;

// The ranks append to the file, perhaps from another directory.
static void prepare_events(const char *events) {
    FILE *file = fopen(events, "we");
    if (!file)
        fail_usage("cannot write the events file %s: %s; correct --events or RESIL_EVENTS", events,
                   strerror(errno));
    fclose(file);
    char *absolute = path_absolute(events);
    setenv("RESIL_EVENTS", absolute, 1);
    free(absolute);
}

// Returns NULL if mpirun is to write to this program's streams itself.
static struct relay *prepare_relay(const struct job *job) {
    unsetenv(MARKER_VARIABLE);
    if (job->options.spares == 0)
        return NULL;
    const char *rival = tags_find_rival_option(job->launcher.items);
    if (!rival)
        return relay_create(job->ranks, job->options.spares);
    say("mpirun's %s leaves the output to mpirun, so spares print too and a rollback repeats "
        "lines; drop it to see each line once",
        rival);
    return NULL;
}

static pid_t launch(const struct job *job, const char *record, struct relay *relay) {
    struct words command = {0};
    words_extend(&command, &job->launcher);
    char *processes = text_format("%d", job->ranks + job->options.spares);
    WORDS_ADD(&command, "--with-ft", "ulfm", "-n", processes);
    if (relay)
        WORDS_ADD(&command, "--output", TAGS_OUTPUT_OPTION, "-x", MARKER_VARIABLE);
    setenv(RECORD_VARIABLE, record, 1);
    WORDS_ADD(&command, "-x", RECORD_VARIABLE);
    for (size_t i = 0; i < option_spec_count; i++)
        if (text_from_environment(option_specs[i].variable))
            WORDS_ADD(&command, "-x", option_specs[i].variable);
    for (char **word = job->program; *word; word++)
        words_add(&command, *word);
    pid_t launcher = process_start(&command, relay ? relay_inlets(relay) : (struct redirection){0});
    if (relay)
        relay_start(relay);
    free(processes);
    words_free(&command);
    return launcher;
}

static bool is_interruption(int signal_number) {
    return signal_number != 0 && signal_number != SIGCHLD && signal_number != SIGUSR1 &&
           signal_number != SIGUSR2;
}

// Waits for the last of the output, however slow its reader, unless the job has been interrupted.
// Returns the signal that interrupted it, before or now, or 0.
static int drain(struct relay *relay, int interruption) {
    double deadline = clock_now() + linger_seconds;
    for (bool done = false; !done;) {
        done = relay_is_done(relay);
        int signal_number = cleanup_await_signal(done ? 0 : linger_seconds, NULL);
        if (interruption == 0 && is_interruption(signal_number))
            interruption = signal_number;
        if (clock_now() < deadline)
            continue;
        if (interruption != 0)
            break;
        relay_close_inlets(relay);
    }
    return interruption;
}

// Returns mpirun's status. If a signal ends the job, this program dies of it too.
static int supervise(pid_t launcher, struct relay *relay, const char *record, int ranks) {
    int status = EXIT_FAILURE, interruption = 0;
    double deadline = 0;
    for (bool ended = false; !ended && (deadline == 0 || clock_now() < deadline);) {
        ended = process_poll(launcher, &status);
        siginfo_t details;
        int signal_number = cleanup_await_signal(ended ? 0 : poll_seconds, &details);
        if (signal_number != 0 && signal_number != SIGCHLD) {
            // The terminal has signalled mpirun too, which takes a second Ctrl-C as "do not clean
            // up".
            if (!ended && details.si_code != SI_KERNEL)
                kill(launcher, signal_number == SIGQUIT || signal_number == SIGPIPE
                                   ? SIGTERM
                                   : signal_number);
            if (is_interruption(signal_number))
                interruption = signal_number;
        }
        if (deadline == 0 && (interruption != 0 || verdict_is_aborted(record, ranks)))
            deadline = clock_now() + grace_seconds;
    }
    if (deadline != 0 || status != 0)
        cleanup_end_descendants();
    if (relay)
        interruption = drain(relay, interruption);
    if (interruption != 0)
        cleanup_die_of(interruption);
    return status;
}

int command_run(char **arguments) {
    struct job job;
    job_parse(&job, arguments);
    if (job.options.events)
        prepare_events(job.options.events);
    char *record = verdict_create_record(job.ranks);
    struct relay *relay = prepare_relay(&job);
    int launcher_status = supervise(launch(&job, record, relay), relay, record, job.ranks);
    if (relay)
        relay_free(relay);
    int status = verdict_judge(record, job.ranks, job.program[0], launcher_status);
    free(record);
    words_free(&job.launcher);
    return status;
}
