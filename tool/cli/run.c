// `resil run`: launches a job under mpirun and watches over it.
#include "cli/commands.h"
#include "cli/job.h"
#include "cli/verdict.h"
#include "common/cleanup.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/process.h"
#include "common/text.h"
#include "options/record.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const double poll_seconds = 1;

// How long mpirun has to end a job that was aborted or interrupted, before it is ended itself.
static const double grace_seconds = 3;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + ((double)time.tv_nsec / 1e9);
}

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

static pid_t launch(const struct job *job, const char *record) {
    struct words command = {0};
    words_extend(&command, &job->launcher);
    char *processes = text_format("%d", job->ranks + job->options.spares);
    WORDS_ADD(&command, "--with-ft", "ulfm", "-n", processes);
    setenv(RECORD_VARIABLE, record, 1);
    WORDS_ADD(&command, "-x", RECORD_VARIABLE);
    for (size_t i = 0; i < option_spec_count; i++)
        if (text_from_environment(option_specs[i].variable))
            WORDS_ADD(&command, "-x", option_specs[i].variable);
    for (char **word = job->program; *word; word++)
        words_add(&command, *word);
    pid_t launcher = process_start(&command, (struct redirection){0});
    free(processes);
    words_free(&command);
    return launcher;
}

// Returns mpirun's status. If a signal ends the job, this program dies of it too.
static int supervise(pid_t launcher, const char *record, int ranks) {
    int status = EXIT_FAILURE, interruption = 0;
    double deadline = 0;
    for (bool ended = false; !ended && (deadline == 0 || now() < deadline);) {
        ended = process_poll(launcher, &status);
        siginfo_t details;
        int signal_number = cleanup_await_signal(ended ? 0 : poll_seconds, &details);
        if (signal_number != 0 && signal_number != SIGCHLD) {
            // The terminal has signalled mpirun too, which takes a second Ctrl-C as "do not clean
            // up".
            if (!ended && details.si_code != SI_KERNEL)
                kill(launcher, signal_number == SIGQUIT ? SIGTERM : signal_number);
            if (signal_number != SIGUSR1 && signal_number != SIGUSR2)
                interruption = signal_number;
        }
        if (deadline == 0 && (interruption != 0 || verdict_is_aborted(record, ranks)))
            deadline = now() + grace_seconds;
    }
    if (interruption != 0)
        cleanup_die_of(interruption);
    if (deadline != 0 || status != 0)
        cleanup_end_descendants();
    return status;
}

int command_run(char **arguments) {
    struct job job;
    job_parse(&job, arguments);
    if (job.options.events)
        prepare_events(job.options.events);
    char *record = verdict_create_record(job.ranks);
    int launcher_status = supervise(launch(&job, record), record, job.ranks);
    int status = verdict_judge(record, job.ranks, job.program[0], launcher_status);
    free(record);
    words_free(&job.launcher);
    return status;
}
