// `resil checkpoint`: orders a checkpoint, and waits until it is taken.
#include "commands/commands.h"
#include "commands/control.h"
#include "commands/flags.h"
#include "common/fail.h"

#include <inttypes.h>
#include <stdlib.h>

static const char help[] =
    "usage: resil checkpoint [--stop]\n\nHas a running job take a checkpoint now.\n\n"
    "  --stop          the job then ends with status 75, to be resumed\n" CONTROL_HELP
    "\nexample:\n  resil checkpoint --stop --dir checkpoints\n";

static void stop(struct control *control) {
    if (!control->header.setting.has_dir)
        fail("the job has no --dir to resume from, so it is not stopped");
    RECORD_SET(control->record, stop, 1);
    while (control_wait(control, "the job to stop"))
        continue;
    puts("the job has ended; `resil run` has said from where it resumes");
}

static void take_checkpoint(struct control *control) {
    struct answer answer = control_order(control, (struct order){.kind = ORDER_CHECKPOINT});
    const struct record_header *header = &control->header;
    while (header->filed < answer.file && header->not_filed < answer.file)
        if (!control_wait(control, "the checkpoint to be written"))
            fail("the job ended while checkpoint %" PRIu64 " was being written", answer.file);
    if (header->filed < answer.file)
        fail("checkpoint %" PRIu64 " could not be written; the job's own messages say why",
             answer.file);
    if (answer.file)
        printf("checkpoint %" PRIu64 ", of iteration %" PRIu64 ", is in the files\n", answer.file,
               answer.iteration);
    else
        printf("a checkpoint of iteration %" PRIu64 " is in memory\n", answer.iteration);
}

int command_checkpoint(char **arguments) {
    struct control control = {0};
    bool stops = false;
    while (*arguments)
        if (flags_take_switch(&arguments, "--stop"))
            stops = true;
        else if (!control_take_flag(&control, &arguments))
            flags_help_or_refuse("checkpoint", *arguments, help);
    control_open(&control);
    (stops ? stop : take_checkpoint)(&control);
    control_close(&control);
    return EXIT_SUCCESS;
}
