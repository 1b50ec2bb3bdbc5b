// `resil compile`: the wrapper as a compiler launcher, for build systems that choose the compiler.
#include "commands/commands.h"
#include "commands/flags.h"
#include "common/fail.h"
#include "wrapper/driver.h"

#include <stdlib.h>

static const char help[] =
    "usage: resil compile [--launcher WORD]... COMPILER [ARGUMENT]...\n\n"
    "Runs the command as resilcc would, with COMPILER in place of mpicc.\n\n"
    "  --launcher WORD   put WORD, such as ccache, before each call of the compiler\n\n"
    "example:\n  resil compile gcc -O2 -c solver.c\n";

int command_compile(char **arguments) {
    struct words launchers = {0};
    while (*arguments && **arguments == '-') {
        if (flags_is_help(*arguments))
            flags_print_help(help);
        const char *launcher = flags_take(&arguments, "--launcher");
        if (!launcher)
            fail_usage("unknown flag '%s'; the compiler comes first, as in `resil compile gcc -c "
                       "main.c`",
                       *arguments);
        words_add(&launchers, launcher);
    }
    if (!*arguments)
        fail_usage("the compiler is missing; give it as in `resil compile gcc -c main.c`");

    struct words compiler_arguments = {0};
    words_add_array(&compiler_arguments, (const char *const *)arguments + 1);
    int status = driver_run(backend_from_command(&launchers, *arguments), &compiler_arguments);
    words_free(&compiler_arguments);
    words_free(&launchers);
    return status;
}
