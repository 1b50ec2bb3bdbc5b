// One launch of the job: starts the launcher, watches over it, and sees all its processes gone.
#ifndef RESIL_SUPERVISOR_LAUNCH_H
#define RESIL_SUPERVISOR_LAUNCH_H

#include "supervisor/host_monitor.h"
#include "supervisor/job.h"
#include "supervisor/relay.h"
#include "supervisor/stdin_replay.h"

// What lasts from one launch to the next.
struct run {
    struct job job;
    struct host_monitor *monitor; // NULL if no host is watched
    char *record;
    struct relay *relay;        // NULL if the launcher writes to this program's streams itself
    struct stdin_replay *input; // NULL if there can be only one launch
    bool stops_when_warned;     // by SIGTERM or SIGUSR1
    bool is_stopping;
    int launches;
};

struct launch_outcome {
    int launcher_status;
    bool has_lost_host; // and has been ended for that
    bool has_left_processes;
};

// In each of these, if a signal ends the job, this program dies of it too.
struct launch_outcome launch_job(struct run *run);
// Between launches: waits up to `seconds` for a signal, and acts on all that have come.
void launch_pause(struct run *run, double seconds);
// After the last launch: passes on what is left of the output.
void launch_finish_output(struct run *run);
// They free the node memory as they go.
void launch_dismiss_sentinels(struct run *run);

#endif
