// All that `resil run` knows of each launcher's flags and habits.
#ifndef RESIL_SUPERVISOR_LAUNCHER_H
#define RESIL_SUPERVISOR_LAUNCHER_H

#include "options/launchers.h"
#include "supervisor/allocation.h"
#include "supervisor/tags.h"

struct launcher {
    enum launcher_kind kind;
    struct words command; // with the user's arguments; empty for LAUNCHER_NONE
};

// LAUNCHER_NONE unless its name is that of a launcher.
enum launcher_kind launcher_kind_of(const char *program);

// By RESIL_MPIRUN and RESIL_LAUNCHER. Ends the program if there is no such launcher.
void launcher_choose(struct launcher *launcher);

// What messages call it.
const char *launcher_title(const struct launcher *launcher);
enum tag_style launcher_tag_style(const struct launcher *launcher);

// Whether it only asks a scheduler's daemons for the job, which would go on if it were killed.
bool launcher_is_client(enum launcher_kind kind);

// Makes it end its job, even if it has SIGTERM blocked.
int launcher_end_signal(const struct launcher *launcher);

// Open MPI cannot read a hostfile that was written on Windows, so it is given a plain copy.
void launcher_mend_hostfiles(struct launcher *launcher);

// Has the daemons on other hosts start with SIGTERM and SIGUSR1 blocked, if the launcher can.
void launcher_block_daemon_signals(const struct launcher *launcher);

// Whether the user's arguments say which process goes to which host.
bool launcher_has_mapping(const struct launcher *launcher);

struct launch_request {
    int processes;
    bool tolerates_faults;
    bool tags_output;
    const struct allocation *allocation;
    bool is_placed;                // the allocation says how many processes each host gets
    const struct words *variables; // the names of those that every process needs
};

// The words before the program's.
struct words launcher_command(const struct launcher *launcher, struct launch_request request);

// A command that succeeds if a process can be started on the host.
struct words launcher_probe_command(const struct launcher *launcher, const char *host);

#endif
