#include "commands/commands.h"
#include "commands/flags.h"
#include "common/fail.h"
#include "common/spelling.h"
#include "common/text.h"
#include "supervisor/shims.h"

static const struct command {
    const char *name;
    int (*run)(char **arguments);
    const char *summary; // NULL if it is not for users
} commands[] = {
    {"run", command_run, "launch a program, and see it through failures"},
    {"status", command_status, "show a running job's progress, hosts and health"},
    {"checkpoint", command_checkpoint, "have a running job take a checkpoint, or stop at one"},
    {"evacuate", command_evacuate, "move a rank, or those of a host, to spares"},
    {"add-spares", command_add_spares, "give a running job more spares"},
    {"stage", command_stage, "start any program with its files read once for all hosts"},
    {"suggest", command_suggest, "run a program briefly, and name the loop to protect"},
    {"explain", command_explain, "say what a loop saves and why, or what fills a checkpoint"},
    {"verify", command_verify, "show that a program survives kills with the same result"},
    {"inspect", command_inspect, "list, check, print, compare and export checkpoints"},
    {"report", command_report, "make a page of a job's events"},
    {"doctor", command_doctor, "try which levels of recovery work here"},
    {"instrument", command_instrument, "write the instrumented text of one source file"},
    {"compile", command_compile, "run a compiler's command, instrumenting its sources"},
    {SENTINEL_COMMAND, shim_start_heartbeat, NULL},
    {BLOCK_SIGNALS_COMMAND, shim_block_signals, NULL},
    {WITNESS_COMMAND, shim_kill_on_failure, NULL},
};

enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void print_usage(FILE *stream) {
    fputs("usage: resil COMMAND [ARGUMENT]...\n\n", stream);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (commands[i].summary)
            fprintf(stream, "  %-12s%s\n", commands[i].name, commands[i].summary);
    fputs("\n`resil COMMAND --help` describes each.\n\nexample:\n"
          "  make CC=resilcc && resil run -n 4 --spares 1 ./app input\n",
          stream);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (flags_is_help(argv[1]) || text_equal(argv[1], "help")) {
        print_usage(stdout);
        return 0;
    }
    if (text_equal(argv[1], "--version")) {
        puts("resil " RESIL_VERSION);
        return 0;
    }
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (text_equal(argv[1], commands[i].name))
            return commands[i].run(argv + 2);
    struct words names = {0};
    for (size_t i = 0; i < COMMAND_COUNT && commands[i].summary; i++)
        words_add(&names, commands[i].name);
    fail_usage("unknown command '%s'%s; `resil --help` lists the commands", argv[1],
               spelling_hint(argv[1], &names));
}
