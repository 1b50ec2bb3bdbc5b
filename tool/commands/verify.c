// `resil verify`: shows that a program survives kills with the same result.
#include "commands/commands.h"
#include "commands/flags.h"
#include "common/display.h"
#include "common/fail.h"
#include "common/mpis.h"
#include "common/text.h"
#include "options/snapshots.h"
#include "supervisor/levels.h"
#include "verify/divergence.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "usage: resil verify -n RANKS [FLAG]... [--] PROGRAM [ARGUMENT]...\n\n"
    "Runs the program twice undisturbed, and then with kills at each level of recovery. Compares\n"
    "the final state, the output and the files, and puts the files back after each run. Give it a\n"
    "short input. The status is 0 if all agree, 1 if a kill changes the result, 3 if the program\n"
    "does not repeat itself, and 2 if it cannot be tried.\n\n"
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
    int kills, runs, done;
    struct trial reference;
    uint64_t iterations;
};

static void take_value(struct verification *job, char ***cursor) {
    const char *value;
    char *end;
    if ((value = flags_take(cursor, text_equal(**cursor, "-np") ? "-np" : "-n"))) {
        job->oracle.ranks = flags_count("-n", value);
        WORDS_ADD(&job->trials.flags, "-n", value);
    } else if ((value = flags_take(cursor, "--kills"))) {
        job->kills = flags_count("--kills", value);
    } else if ((value = flags_take(cursor, "--recovery"))) {
        if (!text_equal(value, "local") && !text_equal(value, "global") &&
            !text_equal(value, "relaunch"))
            fail_usage("--recovery: bad value '%s'; expected local, global or relaunch", value);
        words_add(&job->levels, value);
    } else if ((value = flags_take(cursor, "--tolerance"))) {
        job->oracle.tolerance = strtod(value, &end);
        if (*end || !(job->oracle.tolerance > 0 && job->oracle.tolerance < 1))
            fail_usage("--tolerance: bad value '%s'; expected a share, such as 1e-12", value);
    } else if ((value = flags_take(cursor, "--ignore"))) {
        words_add(&job->oracle.ignored, value);
    } else if ((value = flags_take(cursor, "--input"))) {
        if (access(job->trials.input = value, R_OK) != 0)
            fail_usage("--input: cannot read %s: %s", value, strerror(errno));
    } else if ((value = flags_take(cursor, "--mpirun-args"))) {
        WORDS_ADD(&job->trials.flags, "--mpirun-args", value);
    } else {
        flags_refuse("verify", **cursor);
    }
}

static void choose_levels(struct verification *job) {
    struct launcher launcher = {0};
    mpi_choose_for(job->trials.program.items);
    launcher_choose(&launcher);
    const char *obstacle =
        job->oracle.ranks == 1 ? "a single rank has no partner" : levels_why_no_spares(&launcher);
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

static void parse(struct verification *job, char **cursor) {
    while (*cursor && **cursor == '-' && !text_equal(*cursor, "--"))
        if (flags_is_help(*cursor))
            flags_print_help(help);
        else
            take_value(job, &cursor);
    cursor += *cursor && text_equal(*cursor, "--");
    if (!*cursor || !job->oracle.ranks)
        fail_usage("the %s is missing; give it as in `resil verify -n 4 ./app`",
                   *cursor ? "number of ranks" : "program");
    if (job->kills < 1 || job->kills > MOST_KILLS)
        fail_usage("--kills: expected a number from 1 to %d", MOST_KILLS);
    words_add_array(&job->trials.program, (const char *const *)cursor);
    choose_levels(job);
    job->runs = 2 + job->kills * (int)job->levels.count;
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
    if (trial->level)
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
    for (int rank = 0; rank < job->oracle.ranks; rank++) {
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
static char *plan_kill(const struct verification *job, int number, uint64_t every, char **title) {
    int last = job->oracle.ranks - 1,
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

static bool survives(struct verification *job, const char *level, int number) {
    uint64_t every =
        job->iterations < 2 * (uint64_t)CHECKPOINTS ? 1 : job->iterations / CHECKPOINTS;
    char *what, *kill = plan_kill(job, number, every, &what),
                *title = text_format("%s, %s", level, what);
    struct trial trial = {.level = level,
                          .every = every,
                          .kill = kill,
                          .seconds = 120 + 20 * job->reference.seconds_taken,
                          .snapshots = "trial"};
    run(job, &trial, title);
    bool has_ended = report_ending(&trial), is_same = has_ended && report_sameness(job, &trial);
    if (has_ended && !is_same)
        divergence_search(&job->oracle, &trial, job->iterations);
    if (is_same && !trial.was_killed)
        puts("    the kill did not happen, so this shows nothing; look for a skipped checkpoint:");
    if (is_same && !trial.was_killed)
        quote_last_lines(trial.messages);
    trial_free(&trial);
    free(title);
    free(what);
    free(kill);
    return is_same && trial.was_killed;
}

int command_verify(char **arguments) {
    struct verification job = {.kills = 3};
    job.oracle.trials = &job.trials;
    parse(&job, arguments);
    trials_open(&job.trials);
    int status = run_undisturbed(&job);
    for (size_t level = 0; !status && level < job.levels.count; level++)
        for (int number = 0; !status && number < job.kills; number++)
            status = survives(&job, job.levels.items[level], number) ? EXIT_SUCCESS : EXIT_MISMATCH;
    display_word(status ? COLOUR_BAD : COLOUR_GOOD, status ? "not verified" : "verified");
    printf(status ? "\n" : ": %s left the state, the output and the files as they were\n",
           display_count((unsigned)job.runs - 2, "kill", "kills").text);
    trial_free(&job.reference);
    trials_close(&job.trials);
    words_free(&job.oracle.ignored);
    words_free(&job.levels);
    return status;
}
