// `resil suggest`: runs a program briefly, and names the loops that deserve a directive.
#include "commands/commands.h"
#include "commands/flags.h"
#include "common/display.h"
#include "common/fail.h"
#include "common/text.h"
#include "options/options.h"
#include "options/profiles.h"
#include "suggest/profiles.h"
#include "verify/trial.h"
#include "wrapper/command_line.h"

#include <inttypes.h>
#include <stdlib.h>

static const char help[] =
    "usage: resil suggest -n RANKS [FLAG]... [--] PROGRAM [ARGUMENT]...\n\n"
    "Runs a program that the wrappers have built, and names the loops that all ranks pass through "
    "in\n"
    "step and that hold the run's time. The program writes its files as usual, and is ended when "
    "the\n"
    "time is up. Fortran must be built with " PROBES_OPTION ". The status is 1 if no loop fits.\n\n"
    "  -n RANKS             the size of the program's MPI_COMM_WORLD\n"
    "  --time TIME          how long it may run after MPI_Init (default: 20s)\n"
    "  --input FILE         the program's standard input\n"
    "  --mpirun-args WORDS  more arguments for the launcher\n\n"
    "example:\n"
    "  make CC=resilcc && resil suggest -n 4 ./app input\n";

enum { LOOPS_SHOWN = 5, USUAL_SECONDS = 20, EXTRA_SECONDS = 60 };
static const double least_share = 0.05;

struct request {
    struct trials trials;
    double seconds;
};

static void parse(struct request *request, char **cursor) {
    for (const char *value; *cursor && **cursor == '-' && !text_equal(*cursor, "--");)
        if ((value = flags_take(&cursor, "--time"))) {
            if (!options_parse_duration(value, &request->seconds))
                fail_usage("--time: bad value '%s'; expected a time, such as 30s or 5m", value);
        } else if (!flags_take_trials(&cursor, &request->trials)) {
            flags_help_or_refuse("suggest", *cursor, help);
        }
    flags_take_program("suggest", cursor, &request->trials);
}

static bool is_profiled(const struct trials *trials) {
    return profiles_are_written(trials->directory, trials->ranks);
}

// A program that has come to MPI_Finalize is left to finish its files.
static bool is_cut_off(const struct trials *trials) {
    if (!is_profiled(trials))
        return false;
    struct profiles profiles = profiles_read(trials->directory, trials->ranks);
    profiles_free(&profiles);
    return !profiles.has_finished;
}

static void run(struct request *request) {
    struct trials *trials = &request->trials;
    char *value = text_format("%.3f %s", request->seconds, trials->directory);
    setenv(PROFILE_VARIABLE, value, 1);
    free(value);
    struct trial trial = {.seconds = 2 * request->seconds + EXTRA_SECONDS, .is_enough = is_cut_off};
    trial_run(trials, &trial);
    if (!is_profiled(trials)) {
        fputs(trial.messages, stderr);
        if (trial.has_hung)
            fail_usage(
                "some rank passed no loop that Resil counts for %s; build all sources with the "
                "wrappers, Fortran with " PROBES_OPTION ", or give a longer --time",
                display_seconds(trial.seconds_taken).text);
        fail_usage(
            "%s ended with status %d before all its ranks reached MPI_Finalize; see the messages "
            "above, and check that resilcc, resilcxx or resilfc has linked it",
            trials->program.items[0], trial.status);
    }
    trial_free(&trial);
}

static void print_loop(const struct measured_loop *loop) {
    printf("%s:%" PRIu64 ": in `%s`: %.0f%% of the time, %s of %s each, %s of state", loop->file,
           loop->line, loop->function, 100 * loop->share,
           display_count(loop->most_iterations, "iteration", "iterations").text,
           display_seconds(loop->iteration_seconds).text,
           display_bytes((double)loop->state_bytes).text);
    if (loop->entries > 1)
        printf("; entered %" PRIu64 " times", loop->entries);
    puts(!loop->is_in_step    ? "; the ranks are not in step, so it cannot be marked"
         : loop->communicates ? ""
                              : "; it does not communicate");
}

static void print_advice(const struct measured_loop *best) {
    struct words option = {0};
    words_adopt(&option, text_format(LOOP_OPTION "%s:%" PRIu64, best->file, best->line));
    puts("\nto protect the first, put `#pragma resil loop` (in Fortran `!$resil loop`) before it, "
         "or\n"
         "rebuild with this flag for the wrapper, and then run `resil verify`:");
    fputs("    ", stdout);
    words_print(&option, stdout);
    putchar('\n');
    words_free(&option);
}

static int report(const struct profiles *profiles) {
    const struct measured_loop *best = NULL;
    int shown = 0;
    BUFFER_EACH(&profiles->loops, const struct measured_loop, loop) {
        if (loop->share < least_share || shown++ >= LOOPS_SHOWN)
            continue;
        print_loop(loop);
        best = shown == 1 && loop->is_in_step ? loop : best;
    }
    printf(
        profiles->has_finished
            ? "the program finished after %s\n"
            : "the program was ended after %s; if it was still in set-up, give a longer --time\n",
        display_seconds(profiles->seconds).text);
    if (best)
        print_advice(best);
    else
        puts("no unmarked loop that all ranks pass through in step holds the time; build all "
             "sources "
             "with the wrappers, Fortran with " PROBES_OPTION
             ", and give an input with several steps");
    return best ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_suggest(char **arguments) {
    struct request request = {.seconds = USUAL_SECONDS};
    parse(&request, arguments);
    trials_open(&request.trials);
    run(&request);
    struct profiles profiles = profiles_read(request.trials.directory, request.trials.ranks);
    int status = report(&profiles);
    profiles_free(&profiles);
    trials_close(&request.trials);
    return status;
}
