// `resil shelter`: starts a launcher's daemon with a scheduler's warnings blocked.
#include "cli/commands.h"
#include "common/fail.h"
#include "common/process.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

int command_shelter(char **arguments) {
    if (!*arguments)
        fail_usage("`resil " SHELTER_COMMAND "` is for `resil run`, and needs a program");
    process_mask_warnings(SIG_BLOCK);
    execvp(*arguments, arguments);
    fail("cannot run %s: %s", *arguments, strerror(errno));
}
