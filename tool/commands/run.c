// `resil run`: reads flags and variables, and hands the job to the supervisor.
#include "commands/commands.h"
#include "commands/flags.h"
#include "commands/settings.h"
#include "common/fail.h"
#include "common/mpis.h"
#include "common/paths.h"
#include "common/text.h"
#include "supervisor/levels.h"
#include "supervisor/relaunch.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Noreturn void print_help(bool is_whole) {
    static const char *const common[] = {"spares", "dir",      "every",  "time-limit",
                                         "fresh",  "recovery", "memory", "kill"};
    puts("usage: resil run [-n RANKS] [FLAG]... [--] PROGRAM [ARGUMENT]...\n");
    settings_print_flag("-n RANKS", "the size of MPI_COMM_WORLD; without it, one process runs");
    for (size_t i = 0; !is_whole && i < sizeof common / sizeof *common; i++)
        settings_print_one(common[i]);
    settings_print_flag("--mpirun-args WORDS",
                        "more arguments for mpirun, such as \"--hostfile hosts\"");
    if (is_whole)
        settings_print_help("");
    puts(is_whole ? "\nA flag beats its variable, which beats a clause in the source.\n"
                    "RESIL_MPIRUN names the launcher; the default is that of the program's "
                    "MPI.\n" LAUNCHER_VARIABLE
                    " gives its kind, if its name does not: " LAUNCHER_NAMES "."
                  : "\nA job needs --spares or --dir to be protected. `resil run --help=all` lists "
                    "every flag.");
    puts("\nexamples:\n"
         "  resil run -n 4 --spares 1 --every 30s ./app input\n"
         "  resil run -n 4 --dir checkpoints --time-limit 11:30:00 ./app input");
    exit(EXIT_SUCCESS);
}

static bool take_launcher_arguments(char ***cursor, struct words *launcher) {
    const char *value = flags_take(cursor, "--mpirun-args");
    if (value)
        words_split(launcher, value);
    return value != NULL;
}

// Returns the words after the flags.
static char **take_flags(struct job *job, char **cursor, struct words *launcher_arguments,
                         struct words *flags) {
    struct settings settings = {.family = ""};
    while (*cursor && **cursor == '-') {
        if (text_equal(*cursor, "--")) {
            cursor++;
            break;
        }
        if (flags_is_help(*cursor))
            print_help(text_equal(*cursor, "--help=all"));
        if (!flags_take_ranks(&cursor, &job->ranks) && !settings_take(&settings, &cursor) &&
            !take_launcher_arguments(&cursor, launcher_arguments))
            fail_usage(
                "unknown flag '%s'%s; `resil run --help=all` lists the flags, and --mpirun-args "
                "passes others to mpirun",
                *cursor, flags_hint(*cursor));
    }
    *flags = settings_export(&settings);
    return cursor;
}

// After `--` the user has said that the rest is the program's.
static const char *find_late_flag(char **arguments, char **program, const struct words *flags) {
    if (!*program || (program > arguments && text_equal(program[-1], "--")))
        return NULL;
    while (*++program)
        if (flags_is_setting(*program) && !words_contain(flags, *program + strlen("--")))
            return *program;
    return NULL;
}

static void explain_bare_time_limit(void) {
    const char *limit = text_from_environment("RESIL_TIME_LIMIT");
    int count;
    if (limit && options_parse_count(limit, &count))
        say("the time limit %d is taken as seconds; for Slurm's minutes write %dm", count, count);
}

static void check_sizes(const struct job *job) {
    if (job->options.spares > INT_MAX - job->ranks)
        fail_usage("%d ranks and %d spares are more than MPI can number; ask for fewer", job->ranks,
                   job->options.spares);
    for (size_t i = 0; i < job->options.kill.count; i++)
        if (job->options.kill.entries[i].rank >= job->ranks)
            fail_usage("cannot kill rank %d: with -n %d the ranks are 0 to %d; correct --kill or "
                       "RESIL_KILL",
                       job->options.kill.entries[i].rank, job->ranks, job->ranks - 1);
    for (size_t i = 0; i < job->options.move.count; i++)
        if (job->options.move.entries[i].rank >= job->ranks || !job->options.spares)
            fail_usage(
                "cannot move rank %d: that needs --spares, and with -n %d the ranks are 0 to %d",
                job->options.move.entries[i].rank, job->ranks, job->ranks - 1);
    for (size_t i = 0; i < job->options.kill_at.count; i++)
        if (job->options.kill_at.moments[i].process >= job->ranks + job->options.spares)
            fail_usage(
                "cannot kill process %d: the ranks and spares are 0 to %d; correct --kill-at "
                "or RESIL_KILL_AT",
                job->options.kill_at.moments[i].process, job->ranks + job->options.spares - 1);
}

static void check_program(const char *program) {
    if (!program)
        fail_usage("the program is missing; give it as in `resil run -n 4 ./app`");
    if (!path_can_be_launched(program))
        fail_usage("cannot run '%s': %s", program,
                   path_is_regular_file(program) ? "it is not executable; check its mode"
                                                 : "there is no such program; check its path");
}

static void choose_launcher(struct job *job, const struct words *arguments) {
    if (job->ranks > 0)
        launcher_choose(&job->launcher);
    if (job->launcher.kind != LAUNCHER_NONE) {
        words_extend(&job->launcher.command, arguments);
        launcher_mend_hostfiles(&job->launcher);
        job->allocation = allocation_read(job->launcher.kind, &job->launcher.command);
        return;
    }
    if (job->ranks > 1)
        fail_usage("-n %d needs a launcher; unset " LAUNCHER_VARIABLE, job->ranks);
    if (arguments->count > 0 || job->options.spares > 0 || job->options.spare_hosts > 0)
        fail_usage("the number of ranks is missing, and %s needs a launcher; give it as in `resil "
                   "run -n 4 ./app`",
                   arguments->count > 0 ? "--mpirun-args" : "--spares");
    job->ranks = 1;
}

int command_run(char **arguments) {
    struct job job = {0};
    struct words launcher_arguments = {0}, flags = {0};
    job.program = take_flags(&job, arguments, &launcher_arguments, &flags);
    job.late_flag = find_late_flag(arguments, job.program, &flags);

    char error[512];
    struct launch_facts facts;
    if (!options_from_environment(&job.options, error, sizeof error) ||
        !launchers_detect(environ, &facts, error, sizeof error))
        fail_usage("%s", error);
    mpi_choose_for(job.program);
    choose_launcher(&job, &launcher_arguments);
    if (job.options.spare_hosts > 0)
        levels_add_spare_hosts(&job);
    check_sizes(&job);
    check_program(job.program[0]);
    levels_settle(&job, &flags);
    explain_bare_time_limit();
    words_free(&launcher_arguments);
    words_free(&flags);
    return relaunch_supervise(job);
}
