#include "cli/job.h"

#include "cli/flags.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void print_flag(const char *usage, const char *help) {
    printf("  %-24s%s\n", usage, help);
}

static _Noreturn void print_help(void) {
    puts("usage: resil run -n RANKS [FLAG]... [--] PROGRAM [ARGUMENT]...\n");
    print_flag("-n RANKS", "the size of the program's MPI_COMM_WORLD");
    for (size_t i = 0; i < option_spec_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        char *usage = text_format("--%s %s", spec->flag,
                                  spec->kind->placeholder ? spec->kind->placeholder : "");
        print_flag(usage, spec->help);
        char *details = text_format(
            "(%s%s%s%s)", spec->variable, spec->fallback ? "; default " : "",
            spec->fallback ? spec->fallback : "", spec->kind->is_list ? "; may be repeated" : "");
        print_flag("", details);
        free(details);
        free(usage);
    }
    print_flag("--mpirun-args WORDS", "more arguments for mpirun, such as \"--hostfile hosts\"");
    puts("\nA flag beats its variable, which beats a clause in the source.\n"
         "RESIL_MPIRUN names the launcher; the default is " RESIL_MPIRUN ".");
    exit(EXIT_SUCCESS);
}

// `given` holds, for each row of the table, the value that flags have given it so far.
static bool take_option(char ***cursor, char **given) {
    for (size_t i = 0; i < option_spec_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        char flag[64], error[512];
        snprintf(flag, sizeof flag, "--%s", spec->flag);
        const char *value =
            spec->kind->placeholder ? flags_take(cursor, flag) : flags_take_switch(cursor, flag);
        if (!value)
            continue;
        char *earlier = given[i];
        struct options checked;
        given[i] = earlier && spec->kind->is_list ? text_format("%s,%s", earlier, value)
                                                  : text_format("%s", value);
        free(earlier);
        if (!options_set(&checked, spec, value, flag, error, sizeof error) ||
            !options_set(&checked, spec, given[i], flag, error, sizeof error))
            fail_usage("%s", error);
        return true;
    }
    return false;
}

static bool take_ranks(char ***cursor, int *ranks) {
    // -np is mpirun's spelling.
    const char *value = flags_take(cursor, text_equal(**cursor, "-np") ? "-np" : "-n");
    if (value && (!options_parse_count(value, ranks) || *ranks == 0))
        fail_usage("-n: bad value '%s'; expected a number of ranks, such as 4", value);
    return value != NULL;
}

static bool take_launcher_arguments(char ***cursor, struct words *launcher) {
    const char *value = flags_take(cursor, "--mpirun-args");
    if (value)
        words_split(launcher, value);
    return value != NULL;
}

// Returns the words after the flags.
static char **take_flags(struct job *job, char **cursor) {
    char **given = (char **)allocated(calloc(option_spec_count, sizeof(char *)));
    while (*cursor && **cursor == '-') {
        if (text_equal(*cursor, "--")) {
            cursor++;
            break;
        }
        if (flags_is_help(*cursor))
            print_help();
        if (!take_ranks(&cursor, &job->ranks) && !take_option(&cursor, given) &&
            !take_launcher_arguments(&cursor, &job->launcher))
            fail_usage("unknown flag '%s'; `resil run --help` lists the flags, and --mpirun-args "
                       "passes others to mpirun",
                       *cursor);
    }
    for (size_t i = 0; i < option_spec_count; i++) {
        if (given[i])
            setenv(option_specs[i].variable, given[i], 1);
        free(given[i]);
    }
    free((void *)given);
    return cursor;
}

static void check_sizes(const struct job *job) {
    if (job->ranks == 0)
        fail_usage("the number of ranks is missing; give it as in `resil run -n 4 ./app`");
    if (job->options.spares > INT_MAX - job->ranks)
        fail_usage("%d ranks and %d spares are more than MPI can number; ask for fewer", job->ranks,
                   job->options.spares);
    for (size_t i = 0; i < job->options.kill.count; i++)
        if (job->options.kill.orders[i].rank >= job->ranks)
            fail_usage("cannot kill rank %d: with -n %d the ranks are 0 to %d; correct --kill or "
                       "RESIL_KILL",
                       job->options.kill.orders[i].rank, job->ranks, job->ranks - 1);
    for (size_t i = 0; i < job->options.kill_at.count; i++)
        if (job->options.kill_at.moments[i].process >= job->ranks + job->options.spares)
            fail_usage(
                "cannot kill process %d: the ranks and spares are 0 to %d; correct --kill-at "
                "or RESIL_KILL_AT",
                job->options.kill_at.moments[i].process, job->ranks + job->options.spares - 1);
}

// mpirun looks in the current directory as well as on PATH.
static void check_program(const char *program) {
    if (!program)
        fail_usage("the program is missing; give it as in `resil run -n 4 ./app`");
    char *local = path_absolute(program);
    if (!path_names_program(program) && !path_names_program(local))
        fail_usage("cannot run '%s': %s", program,
                   path_is_regular_file(local) ? "it is not executable; check its mode"
                                               : "there is no such program; check its path");
    free(local);
}

void job_parse(struct job *job, char **arguments) {
    *job = (struct job){0};
    const char *launcher = text_from_environment("RESIL_MPIRUN");
    words_add_command(&job->launcher, launcher ? launcher : RESIL_MPIRUN);
    job->program = take_flags(job, arguments);

    char error[512];
    if (!options_from_environment(&job->options, error, sizeof error))
        fail_usage("%s", error);
    check_sizes(job);
    check_program(job->program[0]);
    if (!path_names_program(job->launcher.items[0]))
        fail_usage("cannot find the launcher '%s'; set RESIL_MPIRUN to Open MPI 5's mpirun",
                   launcher ? launcher : RESIL_MPIRUN);
}
