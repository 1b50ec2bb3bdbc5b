#include "supervisor/daemons.h"

#include "common/fail.h"
#include "common/paths.h"
#include "common/process.h"
#include "common/text.h"
#include "prrte/channel.h"
#include "supervisor/allocation.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// A scheduler may give mpirun more hosts than the job names.
enum { USUAL_RADIX = 64 };

// Through a descriptor, since LD_PRELOAD cannot hold a path with a space or a colon.
static char *preload_setting(void) {
    static int library;
    if (!library) {
        char *path = path_in_installation(CHANNEL_LIBRARY);
        library = open(path, O_RDONLY);
        if (library < 0)
            fail("cannot open %s: %s; install Resil again", path, strerror(errno));
        library = process_private_descriptor(library);
        free(path);
    }
    const char *others = text_from_environment("LD_PRELOAD");
    return text_format("LD_PRELOAD=/proc/%d/fd/%d%s%s", (int)getpid(), library, others ? ":" : "",
                       others ? others : "");
}

int daemons_prepare(struct daemons *daemons, size_t host_count, struct words *command) {
    int ends[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends);
    *daemons = (struct daemons){.channel = process_private_descriptor(ends[0])};
    int inherited = process_private_descriptor(ends[1]);
    fcntl(inherited, F_SETFD, 0);
    struct words whole = {0};
    words_add(&whole, "env");
    words_adopt(&whole, preload_setting());
    words_adopt(&whole, text_format(CHANNEL_VARIABLE "=%d", inherited));
    // No daemon may depend on another, and none may be killed for another's loss.
    words_adopt(&whole, text_format("PRTE_MCA_rml_base_radix=%zu", host_count + USUAL_RADIX));
    words_adopt(&whole,
                text_format("PRTE_MCA_plm_ssh_num_concurrent=%zu", host_count + USUAL_RADIX));
    if (getenv("SLURM_JOB_ID"))
        WORDS_ADD(&whole, "SLURM_NO_KILL=set", "SLURM_KILL_BAD_EXIT=0");
    words_extend(&whole, command);
    words_free(command);
    *command = whole;
    return inherited;
}

const char *daemons_next_unreachable(struct daemons *daemons) {
    struct channel_message message;
    while (daemons->channel &&
           recv(daemons->channel, &message, sizeof message, MSG_DONTWAIT) == sizeof message) {
        if (message.subject == CHANNEL_STARTED)
            words_add(&daemons->hosts, message.host);
        else if (message.daemon - 1 < daemons->hosts.count)
            return daemons->hosts.items[message.daemon - 1];
    }
    return NULL;
}

// A name that fits two daemons might end the processes of a living one.
bool daemons_go_on_without(const struct daemons *daemons, const char *host) {
    struct channel_message message = {.subject = CHANNEL_EMPTY};
    int matches = 0;
    for (uint32_t i = 0; i < daemons->hosts.count; i++)
        if (allocation_is_same_name(daemons->hosts.items[i], host)) {
            message.daemon = i + 1;
            matches++;
        }
    return matches == 1 &&
           send(daemons->channel, &message, sizeof message, MSG_NOSIGNAL) == sizeof message;
}

void daemons_close(struct daemons *daemons) {
    if (daemons->channel)
        close(daemons->channel);
    words_free(&daemons->hosts);
    *daemons = (struct daemons){0};
}
