// `resil add-spares`: orders more spares, and waits until the job goes on with them.
#include "commands/commands.h"
#include "commands/control.h"
#include "commands/flags.h"
#include "common/fail.h"

#include <stdlib.h>

static const char help[] =
    "usage: resil add-spares N\n\n"
    "Gives a running job N more spares. It stops at a checkpoint, and goes on from\n"
    "there in a new launch.\n\n" CONTROL_HELP
    "\nexample:\n  resil add-spares 2 --dir checkpoints\n";

enum { MOST_SPARES_TO_ADD = 1 << 20 };

static void add_spares(struct control *control, int count) {
    const struct setting *setting = &control->header.setting;
    if (!setting->may_have_spares)
        fail("this job cannot have spares; they need Open MPI 5's mpirun, and a --recovery other "
             "than relaunch");
    if (!setting->may_relaunch)
        fail("spares are added by a relaunch from files, and the job has none; start it with --dir "
             "or --refill-spares");
    struct answer answer =
        control_order(control, (struct order){.kind = ORDER_ADD_SPARES, .number = count});
    while (control->header.spares_wanted || !control->header.progress.has_checkpoint)
        if (!control_wait(control, "the job to go on with more spares"))
            fail("the job ended before it had more spares");
    if (setting->spares < answer.spares)
        fail("the job goes on with %d spares, not %d, since its hosts have no room for more",
             setting->spares, answer.spares);
    printf("the job goes on with %d %s\n", setting->spares,
           setting->spares == 1 ? "spare" : "spares");
}

int command_add_spares(char **arguments) {
    struct control control = {0};
    int count = 0;
    while (*arguments)
        if (!count && options_parse_count(*arguments, &count))
            arguments++;
        else if (!control_take_flag(&control, &arguments))
            flags_help_or_refuse("add-spares", *arguments, help);
    if (count < 1 || count > MOST_SPARES_TO_ADD)
        fail_usage("give a number of spares from 1 to %d, as in `resil add-spares 2`",
                   MOST_SPARES_TO_ADD);
    control_open(&control);
    add_spares(&control, count);
    control_close(&control);
    return EXIT_SUCCESS;
}
