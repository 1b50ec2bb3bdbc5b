#include "supervisor/staging.h"

#include "common/fail.h"
#include "common/paths.h"
#include "common/process.h"
#include "stager/stager.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 60000, END_MILLISECONDS = 5000, NAP_MILLISECONDS = 2 };

static int channel = -1; // the server's input and output
static pid_t stager_process;

// So that the caches are gone when this program is.
static void await_end(void) {
    close(channel);
    for (int waited = 0; waited < END_MILLISECONDS && !waitpid(stager_process, NULL, WNOHANG);
         waited += NAP_MILLISECONDS)
        poll(NULL, 0, NAP_MILLISECONDS);
}

static ssize_t hear(char *bytes, size_t size) {
    return poll(&(struct pollfd){channel, POLLIN, 0}, 1, PATIENCE_MILLISECONDS) > 0
               ? read(channel, bytes, size)
               : -1;
}

void staging_start(void) {
    unsetenv(TICKET_VARIABLE);
    char *stager = path_in_installation(STAGER_PROGRAM);
    if (strchr(stager, ':'))
        fail("cannot stage, since LD_AUDIT cannot hold the colon in %s; move Resil", stager);
    int ends[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends);
    channel = process_private_descriptor(ends[0]);
    int other = process_private_descriptor(ends[1]);
    struct words command = {0};
    WORDS_ADD(&command, stager, STAGER_SERVE);
    stager_process = process_start_with(
        &command, (struct redirection){.input_descriptor = other, .output_descriptor = other},
        (struct signal_setup){.blocks_warnings = true});
    close(other);
    words_free(&command);
    free(stager);
    char ticket[1 << 16] = "";
    ssize_t size = hear(ticket, sizeof ticket - 1);
    if (size == 0 && process_wait(stager_process) == EXIT_USAGE)
        exit(EXIT_USAGE);
    if (size > 0)
        setenv(TICKET_VARIABLE, ticket, 1);
    if (size != 0)
        atexit(await_end);
}

void staging_prepare_relaunch(void) {
    if (getenv(TICKET_VARIABLE) &&
        (send(channel, "", 1, MSG_NOSIGNAL) != 1 || hear(&(char){0}, 1) != 1))
        unsetenv(TICKET_VARIABLE);
}

void staging_wrap(struct words *command) {
    char *stager = path_in_installation(STAGER_PROGRAM);
    if (getenv(TICKET_VARIABLE))
        WORDS_ADD(command, stager, STAGER_START);
    free(stager);
}
