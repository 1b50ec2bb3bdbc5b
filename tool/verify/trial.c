#include "verify/trial.h"

#include "base/clock.h"
#include "common/cleanup.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"
#include "options/record.h"
#include "options/snapshots.h"
#include "report/event_file.h"
#include "verify/changed_files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// These would send a trial to the user's own checkpoints, or disturb the undisturbed runs.
bool trials_override(const char *flag) {
    static const char *const flags[] = {"dir",         "local-dir",  "resume-from", "fresh",
                                        "reconfigure", "spares",     "spare-hosts", "recovery",
                                        "time-limit",  "file-every", "kill",        "kill-at",
                                        "move",        "events",     "every"};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (text_equal(flag, flags[i]))
            return true;
    return false;
}

void trials_open(struct trials *trials) {
    cleanup_begin();
    trials->directory = path_absolute(".resil-trials-XXXXXX");
    if (!mkdtemp(trials->directory))
        fail_usage("cannot make a directory here: %s; run this where you can write",
                   strerror(errno));
    cleanup_remove_tree_later(trials->directory);
    for (size_t i = 0; i < option_spec_count; i++)
        if (trials_override(option_specs[i].flag))
            unsetenv(option_specs[i].variable);
    // A job with spares turns these collectives off, and they add in another order.
    setenv("OMPI_MCA_coll_han_priority", "0", 0);
}

void trials_close(struct trials *trials) {
    words_free(&trials->flags);
    words_free(&trials->program);
    free(trials->directory);
}

static char *path_in(const struct trials *trials, const char *name) {
    return text_format("%s/%s", trials->directory, name);
}

char *trial_snapshot_path(const struct trials *trials, const struct trial *trial, int rank,
                          long long iteration) {
    char *directory = path_in(trials, trial->snapshots);
    char *path = text_format(SNAPSHOT_PATH_FORMAT, directory, rank, iteration);
    free(directory);
    return path;
}

static void ask_for_snapshots(const struct trials *trials, const struct trial *trial) {
    if (!trial->snapshots)
        return;
    char *directory = path_in(trials, trial->snapshots);
    path_remove_tree(directory);
    mkdir(directory, 0700);
    setenv(SNAPSHOTS_VARIABLE, directory, 1);
    setenv(SNAPSHOTS_AT_VARIABLE, trial->snapshots_at ? trial->snapshots_at : "", 1);
    free(directory);
}

// With a directory, each level can fall to the next, as it would in production.
static struct words make_command(const struct trials *trials, const struct trial *trial,
                                 const char *events) {
    struct words command = {0};
    char *self = path_in_installation("bin/resil"), *files = path_in(trials, "checkpoints");
    char *every = trial->level ? text_format("%" PRIu64, trial->every) : text_format("1000h");
    char *local = path_in(trials, "local"),
         *spares = text_format("%d", trials->spares ? trials->spares : 1);
    path_remove_tree(files);
    path_remove_tree(local);
    WORDS_ADD(&command, self, "run", "--quiet", "--events", events, "--every", every);
    if (trial->level || trial->snapshots)
        WORDS_ADD(&command, "--dir", files);
    words_extend(&command, &trials->flags);
    if (trial->level)
        WORDS_ADD(&command, "--recovery", trial->level, "--spares",
                  text_equal(trial->level, "relaunch") ? "0" : spares);
    if (trial->kill)
        words_add(&command, trial->kill);
    if (trial->level && trials->has_local_dir)
        WORDS_ADD(&command, "--local-dir", local);
    words_add(&command, "--");
    words_extend(&command, &trials->program);
    free(spares);
    free(local);
    free(every);
    free(files);
    free(self);
    return command;
}

static void await_job(const struct trials *trials, struct trial *trial, pid_t job) {
    bool is_ending = false;
    double start = clock_now();
    while (!process_poll(job, &trial->status)) {
        int signal_number = cleanup_await_signal(1, NULL);
        bool is_interrupted = signal_number && signal_number != SIGCHLD;
        bool is_late = trial->seconds > 0 && clock_now() - start > trial->seconds;
        bool is_over = is_late || (trial->is_enough && trial->is_enough(trials));
        // SIGTERM would have it stop at a checkpoint.
        if (is_interrupted || (is_over && !is_ending))
            kill(job, SIGHUP);
        is_ending |= is_over;
        trial->has_hung |= is_late;
        if (is_interrupted)
            cleanup_die_of(signal_number);
    }
    trial->seconds_taken = clock_now() - start;
}

static void read_events(const char *path, struct trial *trial) {
    cJSON *events = event_file_read(path, NULL);
    const cJSON *event;
    bool has_relaunched = false, has_rolled_back = false;
    cJSON_ArrayForEach(event, events) {
        trial->was_killed |= event_is(event, EVENT_KILL);
        trial->has_resumed |= event_is(event, EVENT_RESUME);
        has_relaunched |= event_is(event, EVENT_RELAUNCH);
        has_rolled_back |=
            event_is(event, EVENT_RECOVERY) && text_equal(event_text(event, "level"), "global");
        uint64_t iteration = (uint64_t)event_number(event, "iteration");
        // In a local recovery the survivors go on from where they are.
        if (event_is(event, EVENT_RESUME) || (event_is(event, EVENT_RECOVERY) &&
                                              text_equal(event_text(event, "role"), "replacement")))
            trial->resumed_at = iteration;
    }
    trial->used_level = has_relaunched ? "relaunch" : has_rolled_back ? "global" : "local";
    cJSON_Delete(events);
}

static void take_files_back(const struct trials *trials, struct trial *trial) {
    char *checkpoints = path_in(trials, "checkpoints"), *copies = path_in(trials, trial->snapshots);
    trial->files = changed_files_take_back(checkpoints, copies);
    free(copies);
    free(checkpoints);
}

static void add_text(char **text, const char *path) {
    char *before = *text, *more = text_must_read(path, NULL);
    *text = text_format("%s%s", before ? before : "", more);
    free(before);
    free(more);
}

static void run_command(const struct trials *trials, struct trial *trial,
                        const struct words *command) {
    char *output = path_in(trials, "output"), *messages = path_in(trials, "messages");
    struct redirection files = {
        .input = trials->input ? trials->input : "/dev/null", .output = output, .errors = messages};
    await_job(trials, trial,
              process_start_with(command, files, (struct signal_setup){.orphan_signal = SIGHUP}));
    add_text(&trial->output, output);
    add_text(&trial->messages, messages);
    free(messages);
    free(output);
}

void trial_run(const struct trials *trials, struct trial *trial) {
    char *events = path_in(trials, "events"), *stop_at = text_format("%" PRIu64, trial->stop_at);
    text_close(text_create(events), events);
    ask_for_snapshots(trials, trial);
    struct words command = make_command(trials, trial, events);
    if (trial->stop_at) {
        setenv(STOP_AT_VARIABLE, stop_at, 1);
        run_command(trials, trial, &command);
        unsetenv(STOP_AT_VARIABLE);
    }
    if (!trial->stop_at || trial->status == STATUS_STOPPED)
        run_command(trials, trial, &command);
    read_events(events, trial);
    if (trial->snapshots)
        take_files_back(trials, trial);
    words_free(&command);
    free(stop_at);
    free(events);
}

void trial_free(struct trial *trial) {
    free(trial->output);
    free(trial->messages);
    changed_files_free(&trial->files);
}
