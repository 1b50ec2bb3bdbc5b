// `resil verify`: shows that a program survives kills with the same result.
#include "commands/commands.h"
#include "commands/flags.h"
#include "commands/settings.h"
#include "common/display.h"
#include "common/fail.h"
#include "common/mpis.h"
#include "common/text.h"
#include "options/snapshots.h"
#include "supervisor/levels.h"
#include "verify/divergence.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: resil verify -n RANKS [FLAG]... [--] PROGRAM [ARGUMENT]...\n\n"
    "Runs the program twice undisturbed, then with kills at each level of recovery, and with a "
    "stop\n"
    "and a resume. Compares the final state, the output and the files, and puts the files back "
    "after\n"
    "each run. Give it a short input. The status is 0 if all agree, 1 if a kill changes the "
    "result, 3\n"
    "if the program does not repeat itself, and 2 if it cannot be tried. It also takes the flags "
    "of\n"
    "`resil run`.\n\n"
    "  -n RANKS             the size of the program's MPI_COMM_WORLD\n"
    "  --kills N            at each level (default: 3)\n"
    "  --recovery LEVEL     only local, global or relaunch; may be repeated\n"
    "  --tolerance X        real numbers may differ by this share of the largest in their array\n"
    "  --ignore NAME        a variable, a member, a file or stdout; may be repeated\n"
    "  --input FILE         the program's standard input\n"
    "  --mpirun-args WORDS  more arguments for the launcher\n\n"
    "example:\n"
    "  resil verify -n 4 ./app small.in\n";

enum { EXIT_MISMATCH = 1, EXIT_UNREPEATABLE = 3 };
enum { CHECKPOINTS = 5, LEAST_ITERATIONS = 4, MOST_KILLS = 1000, LINES_SHOWN = 8 };

struct verification {
    struct trials trials;
    struct oracle oracle;
    struct words levels;
    struct words own_kills; // the user's, as flags
    uint64_t every;
    int kills, runs, done;
    struct trial reference;
    uint64_t iterations;
};

static void take_level(struct verification *job, const char *value) {
    static const char *const levels[] = {"local", "global", "relaunch"};
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++)
        if (strcasecmp(value, levels[i]) == 0) {
            words_add(&job->levels, levels[i]);
            return;
        }
    fail_usage("--recovery: bad value '%s'; expected local, global or relaunch", value);
}

static void take_value(struct verification *job, struct settings *settings, char ***cursor) {
    const char *value;
    char *end;
    if ((value = flags_take(cursor, "--kills"))) {
        job->kills = flags_count("--kills", value);
    } else if ((value = flags_take(cursor, "--recovery"))) {
        take_level(job, value);
    } else if ((value = flags_take(cursor, "--tolerance"))) {
        job->oracle.tolerance = strtod(value, &end);
        if (*end || !(job->oracle.tolerance > 0 && job->oracle.tolerance < 1))
            fail_usage("--tolerance: bad value '%s'; expected a share, such as 1e-12", value);
    } else if ((value = flags_take(cursor, "--ignore"))) {
        oracle_ignore(&job->oracle, value);
    } else if (!flags_take_trials(cursor, &job->trials) && !settings_take(settings, cursor)) {
        flags_refuse("verify", **cursor);
    }
}

static void choose_levels(struct verification *job) {
    struct launcher launcher = {0};
    mpi_choose_for(job->trials.program.items);
    launcher_choose(&launcher);
    const char *obstacle =
        job->trials.ranks == 1 ? "a single rank has no partner" : levels_why_no_spares(&launcher);
    job->oracle.drops_repeats = launcher_tag_style(&launcher) == TAGS_UNUSABLE;
    words_free(&launcher.command);
    if (job->levels.count)
        return;
    if (obstacle)
        printf("only relaunch is tried: %s\n", obstacle);
    else
        WORDS_ADD(&job->levels, "local", "global");
    words_add(&job->levels, "relaunch");
}

// The flags of `resil run` reach the trials as variables, but for those that the trials set.
static void adopt_settings(struct verification *job, struct settings *settings) {
    struct words flags = settings_export(settings);
    struct options options;
    char error[512];
    if (!options_from_environment(&options, error, sizeof error))
        fail_usage("%s", error);
    job->trials.spares = options.spares;
    job->trials.has_local_dir = options.local_dir;
    job->every = options.every.iterations;
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];
        bool is_kill = text_equal(flag, "kill");
        if (is_kill || text_equal(flag, "kill-at"))
            words_adopt(
                &job->own_kills,
                text_format("--%s=%s", flag, getenv(is_kill ? "RESIL_KILL" : "RESIL_KILL_AT")));
        else if (trials_override(flag) && !text_equal(flag, "spares") &&
                 !(text_equal(flag, "every") && job->every))
            printf("the trials have their own --%s, so yours is left aside\n", flag);
    }
    words_free(&flags);
}

static void parse(struct verification *job, char **cursor) {
    struct settings settings = {.family = ""};
    while (*cursor && **cursor == '-' && !text_equal(*cursor, "--"))
        if (flags_is_help(*cursor))
            flags_print_help(help);
        else
            take_value(job, &settings, &cursor);
    flags_take_program("verify", cursor, &job->trials);
    if (job->kills < 1 || job->kills > MOST_KILLS)
        fail_usage("--kills: expected a number from 1 to %d", MOST_KILLS);
    adopt_settings(job, &settings);
    choose_levels(job);
    job->runs = 3 + (job->kills + (int)job->own_kills.count) * (int)job->levels.count;
}

static void run(struct verification *job, struct trial *trial, const char *title) {
    printf("[%d/%d] %s: ", ++job->done, job->runs, title);
    fflush(stdout);
    trial_run(&job->trials, trial);
}

static void quote_last_lines(const char *messages) {
    size_t lines = 0;
    for (const char *at = messages; *at; at = text_next_line(at))
        lines++;
    for (; *messages; messages = text_next_line(messages))
        if (lines-- <= LINES_SHOWN)
            printf("    %.*s\n", (int)strcspn(messages, "\n"), messages);
}

// Returns whether it has run through.
static bool report_ending(const struct trial *trial) {
    if (!trial->status && !trial->has_hung)
        return true;
    display_word(COLOUR_BAD, trial->has_hung ? "hung" : "failed");
    printf(" after %s, with status %d\n", display_seconds(trial->seconds_taken).text,
           trial->status);
    quote_last_lines(trial->messages);
    return false;
}

static void print_difference(const char *when, char *difference) {
    if (difference)
        printf("    %s%s\n", when, difference);
    free(difference);
}

static bool report_sameness(const struct verification *job, const struct trial *trial) {
    char *state = oracle_state(&job->oracle, &job->reference, trial, SNAPSHOT_AT_END);
    char *output = oracle_output(&job->oracle, job->reference.output, trial->output);
    char *file = oracle_files(&job->oracle, &job->reference, trial);
    bool is_same = !state && !output && !file;
    display_word(is_same ? COLOUR_GOOD : COLOUR_BAD, is_same ? "same" : "differs");
    if (trial->stop_at)
        printf("; resumed at iteration %" PRIu64, trial->resumed_at);
    else if (trial->level)
        printf("; %s recovery from iteration %" PRIu64, trial->used_level, trial->resumed_at);
    putchar('\n');
    print_difference("at the end, ", state);
    print_difference("", output);
    print_difference("", file);
    return is_same;
}

// The fewest of any rank.
static uint64_t count_iterations(const struct verification *job) {
    uint64_t fewest = UINT64_MAX;
    for (int rank = 0; rank < job->trials.ranks; rank++) {
        uint64_t count = 0;
        char *path = trial_snapshot_path(&job->trials, &job->reference, rank, SNAPSHOT_AT_END);
        FILE *file = fopen(path, "re");
        if (!file || fread(&count, sizeof count, 1, file) != 1)
            count = 0;
        fewest = count < fewest ? count : fewest;
        if (file)
            fclose(file);
        free(path);
    }
    return fewest;
}

static int run_undisturbed(struct verification *job) {
    job->reference = (struct trial){.snapshots = "reference"};
    run(job, &job->reference, "undisturbed");
    if (!report_ending(&job->reference))
        return EXIT_USAGE;
    job->iterations = count_iterations(job);
    printf("%" PRIu64 " iterations in %s\n", job->iterations,
           display_seconds(job->reference.seconds_taken).text);
    if (job->iterations < LEAST_ITERATIONS) {
        printf(
            "each rank must finish a `#pragma resil loop` of %d iterations or more, and leave it "
            "by its condition, `break` or `return`\n",
            LEAST_ITERATIONS);
        return EXIT_USAGE;
    }
    if (!job->every || job->every > job->iterations / LEAST_ITERATIONS)
        job->every =
            job->iterations < 2 * (uint64_t)CHECKPOINTS ? 1 : job->iterations / CHECKPOINTS;
    const char *unmatched = oracle_find_unmatched(&job->oracle, &job->reference);
    if (unmatched) {
        printf("--ignore %s matches no variable, member or file; `resil explain` lists the "
               "variables\n",
               unmatched);
        return EXIT_USAGE;
    }
    struct trial again = {.snapshots = "trial"};
    run(job, &again, "undisturbed again");
    bool repeats = report_ending(&again) && report_sameness(job, &again);
    if (!repeats)
        puts("the program does not repeat itself even with no failure; give --tolerance for sums "
             "whose order varies, or --ignore for what does not matter");
    trial_free(&again);
    return repeats ? EXIT_SUCCESS : EXIT_UNREPEATABLE;
}

// The kills spread over the ranks and over the run, from when a second checkpoint must be in the
// files. Every third comes inside a checkpoint.
static char *plan_kill(const struct verification *job, int number, char **title) {
    uint64_t every = job->every;
    int last = job->trials.ranks - 1,
        rank = number == 1 ? last : number * (last + 1) / 4 % (last + 1);
    uint64_t first = 2 * every + 1, span = job->iterations - first;
    uint64_t iteration = first + span * (2 * (uint64_t)number + 1) / (2 * (uint64_t)job->kills);
    if (number % 3 != 2) {
        *title = text_format("rank %d dies at iteration %" PRIu64, rank, iteration);
        return text_format("--kill=%d@%" PRIu64, rank, iteration);
    }
    *title = text_format("rank %d dies in the checkpoint of iteration %" PRIu64, rank,
                         iteration / every * every);
    return text_format("--kill-at=%d@commit:%" PRIu64, rank, iteration / every + 1);
}

static bool survives(struct verification *job, struct trial trial, const char *title) {
    trial.every = job->every;
    trial.seconds = 120 + 20 * job->reference.seconds_taken;
    trial.snapshots = "trial";
    run(job, &trial, title);
    bool has_ended = report_ending(&trial), is_same = has_ended && report_sameness(job, &trial);
    bool was_disturbed = trial.stop_at ? trial.has_resumed : trial.was_killed;
    if (has_ended && !is_same)
        divergence_search(&job->oracle, &trial, job->iterations);
    if (is_same && !was_disturbed) {
        printf("    the %s did not happen, so this shows nothing; look for a skipped checkpoint:\n",
               trial.stop_at ? "stop" : "kill");
        quote_last_lines(trial.messages);
    }
    trial_free(&trial);
    return is_same && was_disturbed;
}

static bool survives_kill(struct verification *job, const char *level, int number) {
    char *what = NULL;
    char *kill = number < job->kills ? plan_kill(job, number, &what)
                                     : text_format("%s", job->own_kills.items[number - job->kills]);
    char *title = text_format("%s, %s", level, what ? what : kill);
    bool does = survives(job, (struct trial){.level = level, .kill = kill}, title);
    free(title);
    free(what);
    free(kill);
    return does;
}

static bool survives_all(struct verification *job) {
    for (size_t level = 0; level < job->levels.count; level++)
        for (int number = 0; number < job->kills + (int)job->own_kills.count; number++)
            if (!survives_kill(job, job->levels.items[level], number))
                return false;
    return survives(job, (struct trial){.level = "relaunch", .stop_at = job->iterations / 3},
                    "a stop and a resume");
}

int command_verify(char **arguments) {
    struct verification job = {.kills = 3};
    job.oracle.trials = &job.trials;
    parse(&job, arguments);
    trials_open(&job.trials);
    int status = run_undisturbed(&job);
    if (!status && !survives_all(&job))
        status = EXIT_MISMATCH;
    display_word(status ? COLOUR_BAD : COLOUR_GOOD, status ? "not verified" : "verified");
    printf(status ? "\n"
                  : ": %s and a stop left the state, the output and the files as they were\n",
           display_count((unsigned)job.runs - 3, "kill", "kills").text);
    trial_free(&job.reference);
    trials_close(&job.trials);
    oracle_free(&job.oracle);
    words_free(&job.levels);
    words_free(&job.own_kills);
    return status;
}
