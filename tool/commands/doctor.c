// `resil doctor`: finds out by trying which levels of recovery work here.
#include "commands/commands.h"
#include "commands/flags.h"
#include "common/cleanup.h"
#include "common/display.h"
#include "common/mpis.h"
#include "common/paths.h"
#include "common/text.h"
#include "supervisor/launcher.h"
#include "supervisor/levels.h"
#include "verify/trial.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "usage: resil doctor [--mpirun-args WORDS]\n\n"
    "Builds a small program, kills one of its two ranks at each level of recovery, and says what\n"
    "works here and how to get the rest. The status is 0 if a job can survive a kill.\n\n"
    "  --mpirun-args WORDS  more arguments for the launcher\n\n"
    "example:\n"
    "  resil doctor --mpirun-args \"--host node1:2,node2:2\"\n";

// It is both C and C++.
static const char patient[] =
    "#include <mpi.h>\n"
    "#include <stdio.h>\n"
    "#include <unistd.h>\n"
    "int main(int argc, char **argv) {\n"
    "    MPI_Init(&argc, &argv);\n"
    "    long sum = 0;\n"
    "#pragma resil loop\n"
    "    for (long step = 0; step < 40; step++) {\n"
    "        long both;\n"
    "        MPI_Allreduce(&step, &both, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);\n"
    "        sum += both;\n"
    "        usleep(2000);\n"
    "    }\n"
    "    printf(\"%ld\\n\", sum);\n"
    "    return MPI_Finalize();\n"
    "}\n";
static const char right_output[] = "1560\n1560\n";

enum { TRIAL_SECONDS = 120, LINES_SHOWN = 6 };

static void print_finding(const char *subject, bool is_good, const char *text) {
    printf("%-18s", subject);
    display_word(is_good ? COLOUR_GOOD : COLOUR_BAD, is_good ? "yes" : "no ");
    printf("  %.*s\n", (int)strcspn(text, "\n"), text);
    fflush(stdout);
}

static void quote(const char *messages) {
    for (int shown = 0; *messages && shown < LINES_SHOWN; messages = text_next_line(messages))
        if (!strchr("-\n", *messages) && ++shown)
            printf("%23s%.*s\n", "| ", (int)strcspn(messages, "\n"), messages);
}

static bool try_compiler(const char *subject, const char *wrapper_path, const char *source_name,
                         const char *program) {
    char *wrapper = path_in_installation(wrapper_path), *source = cleanup_scratch_path(source_name);
    FILE *file = text_create(source);
    fputs(patient, file);
    text_close(file, source);
    struct words command = {0};
    int status;
    WORDS_ADD(&command, wrapper, "--version");
    char *version = process_capture(&command, true, &status);
    WORDS_ADD(&command, wrapper, source, "-o", program);
    char *messages = process_capture(&command, true, &status);
    print_finding(
        subject, status == 0,
        status == 0 ? version
                    : "a test program does not build; RESIL_CC and RESIL_CXX name a gcc or clang");
    quote(status == 0 ? "" : messages);
    free(messages);
    free(version);
    free(source);
    free(wrapper);
    return status == 0;
}

static const char *cure_for(const char *messages) {
    if (geteuid() == 0 && strstr(messages, "run as root"))
        return "as root, set OMPI_ALLOW_RUN_AS_ROOT=1 and OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1";
    if (strstr(messages, "not enough slots"))
        return "there are too few slots; add --mpirun-args \"--map-by :oversubscribe\"";
    return "the job did not survive; with Open MPI, spares need OMPI_MCA_pml=ob1";
}

static bool try_level(const struct trials *trials, const char *subject, const char *level) {
    struct trial trial = {
        .level = level, .every = 10, .kill = "--kill=1@25", .seconds = TRIAL_SECONDS};
    trial_run(trials, &trial);
    bool is_right = trial.status == 0 && text_equal(trial.output, right_output);
    bool works =
        is_right && trial.was_killed && trial.resumed_at > 0 && text_equal(trial.used_level, level);
    print_finding(subject, works,
                  works      ? "a rank was killed, and the job gave the right result"
                  : is_right ? "the job survived, but not at this level"
                             : cure_for(trial.messages));
    quote(works ? "" : trial.messages);
    trial_free(&trial);
    return works;
}

static bool try_levels(const struct trials *trials, const struct launcher *launcher) {
    static const char *const levels[][2] = {{"local recovery", "local"},
                                            {"global rollback", "global"}};
    const char *obstacle = levels_why_no_spares(launcher);
    char *cure = text_format("%s; build Resil with Open MPI 5, such as conda-forge's",
                             obstacle ? obstacle : "");
    bool any_works = false;
    for (int i = 0; i < 2; i++)
        if (obstacle)
            print_finding(levels[i][0], false, cure);
        else
            any_works |= try_level(trials, levels[i][0], levels[i][1]);
    free(cure);
    return try_level(trials, "relaunch", "relaunch") || any_works;
}

int command_doctor(char **arguments) {
    struct trials trials = {0};
    for (const char *value; *arguments;)
        if ((value = flags_take(&arguments, "--mpirun-args")))
            WORDS_ADD(&trials.flags, "--mpirun-args", value);
        else
            flags_help_or_refuse("doctor", *arguments, help);
    trials_open(&trials);
    char *program = text_format("%s/patient", trials.directory);
    print_finding("MPI", true, mpi_in_use()->name);
    bool has_cxx = try_compiler("C++ compiler", "bin/resilcxx", "patient.cpp", program);
    bool has_c = try_compiler("C compiler", "bin/resilcc", "patient.c", program);
    struct launcher launcher = {0};
    launcher_choose(&launcher);
    print_finding("launcher", launcher.command.count,
                  launcher.command.count ? *launcher.command.items : "unset " LAUNCHER_VARIABLE);
    WORDS_ADD(&trials.flags, "-n", "2");
    words_add(&trials.program, program);
    bool survives = (has_c || has_cxx) && try_levels(&trials, &launcher);
    words_free(&launcher.command);
    trials_close(&trials);
    free(program);
    return survives ? EXIT_SUCCESS : EXIT_FAILURE;
}
