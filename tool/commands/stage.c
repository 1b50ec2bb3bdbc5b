// `resil stage`: runs any launcher's command with its programs staged.
#include "commands/commands.h"
#include "commands/flags.h"
#include "commands/settings.h"
#include "common/cleanup.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/process.h"
#include "common/text.h"
#include "stager/stager.h"
#include "supervisor/launcher.h"
#include "supervisor/staging.h"

#include <stdlib.h>
#include <string.h>

#define FAMILY "stage-"
#define MARKER "--"

static _Noreturn void print_help(void) {
    puts("usage: resil stage [FLAG]... -- [LAUNCHER [ITS FLAG]... [--]] PROGRAM [ARGUMENT]...\n\n"
         "Reads a program, its libraries and its Python modules once for all hosts.\n");
    settings_print_help(FAMILY);
    puts("\nexamples:\n"
         "  resil stage -- mpirun -n 512 python3 model.py\n"
         "  resil stage --stage-input mesh.h5 -- srun --exclusive -- ./app mesh.h5");
    exit(EXIT_SUCCESS);
}

static bool is_among(const char *word, const char *list) {
    char *spaced = text_format(" %s ", word + strspn(word, "-"));
    bool is_found = strstr(list, spaced);
    free(spaced);
    return is_found;
}

// How many words follow the option as its values; negative if that is not known.
static int count_values(const char *option) {
    if (strchr(option, '=') ||
        is_among(option, " oversubscribe allow-run-as-root tag-output report-bindings verbose v q "
                         "quiet use-hwthread-cpus nolocal prepend-rank l label overcommit overlap "
                         "unbuffered exclusive exact "))
        return 0;
    if (is_among(option, " mca gmca omca pmixmca prtemca genv env "))
        return 2;
    return is_among(option, " n np N x H host hosts hostfile machinefile f ppn map-by bind-to "
                            "rank-by with-ft wdir wd c J job-name p partition t time A account w "
                            "nodelist ntasks nodes mpi ")
               ? 1
               : -1;
}

static char **find_marker(char **words) {
    while (*words && !text_equal(*words, MARKER))
        words++;
    return *words ? words : NULL;
}

// After an option that is not known, a program's name may be that option's value.
static char **find_program(char **words) {
    for (char **at = words; *at; at++) {
        if (**at != '-' || text_equal(*at, MARKER))
            return at;
        int values = count_values(*at);
        if (values < 0 && at[1] && *at[1] != '-' && path_can_be_launched(at[1]) && !find_marker(at))
            fail_usage("cannot tell whether '%s' is the program or a value of %s; put -- before "
                       "the program",
                       at[1], *at);
        if (values < 0)
            values = at[1] && *at[1] != '-';
        while (values-- > 0 && at[1])
            at++;
    }
    fail_usage("the program is missing; give it as in `resil stage -- mpirun -n 4 ./app`");
}

// Returns the words of the next program of an MPMD command, or NULL.
static char **add_one_program(struct words *command, char **words, char **program,
                              bool is_open_mpi) {
    for (; words < program; words++)
        words_add(command, *words);
    words += text_equal(*words, MARKER);
    if (!*words || !path_can_be_launched(*words))
        fail_usage("cannot run '%s': there is no such program; check its path, or put -- before it",
                   *words ? *words : "");
    if (is_open_mpi && getenv(TICKET_VARIABLE))
        WORDS_ADD(command, "-x", TICKET_VARIABLE);
    staging_wrap(command);
    for (; *words && !text_equal(*words, ":"); words++)
        words_add(command, *words);
    return *words ? words : NULL;
}

static struct words make_command(char **words) {
    enum launcher_kind kind = launcher_kind_of(*words);
    bool is_open_mpi = kind == LAUNCHER_PRRTE || kind == LAUNCHER_ORTE;
    struct words command = {0};
    char **program = kind != LAUNCHER_NONE ? find_program(words + 1) : find_marker(words);
    if (!program) {
        staging_wrap(&command);
        words_add_array(&command, (const char *const *)words);
    }
    while (program && (words = add_one_program(&command, words, program, is_open_mpi)))
        program = find_program(words + 1);
    return command;
}

// The terminal signals the launcher itself.
static int await_launcher(pid_t launcher) {
    int status;
    while (!process_poll(launcher, &status)) {
        siginfo_t details;
        int number = cleanup_await_signal(60, &details);
        if (number && number != SIGCHLD && details.si_code != SI_KERNEL)
            kill(launcher, number);
    }
    return status;
}

int command_stage(char **arguments) {
    struct settings settings = {.family = FAMILY};
    for (; *arguments && **arguments == '-' && !text_equal(*arguments, MARKER);)
        if (flags_is_help(*arguments))
            print_help();
        else if (!settings_take(&settings, &arguments))
            flags_refuse("stage", *arguments);
    arguments += *arguments && text_equal(*arguments, MARKER);
    if (!*arguments)
        fail_usage("the command is missing; give it as in `resil stage -- mpirun -n 4 ./app`");
    struct words flags = settings_export(&settings);
    words_free(&flags);
    staging_start();
    struct words command = make_command(arguments);
    int status = await_launcher(process_start(&command, (struct redirection){0}));
    words_free(&command);
    return status;
}
