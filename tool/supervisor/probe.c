#include "supervisor/probe.h"

#include "base/clock.h"
#include "common/cleanup.h"
#include "common/fail.h"
#include "supervisor/events.h"

#include <stdlib.h>

enum { AT_ONCE = 32 };

// For the launcher to start, beyond the silence limit.
static const double start_seconds = 5;
static const double poll_seconds = 0.1;

static pid_t start_probe(const struct run *run, const struct host *host) {
    struct words command = launcher_probe_command(&run->job.launcher, host->name);
    pid_t probe = process_start(
        &command,
        (struct redirection){.input = "/dev/null", .output = "/dev/null", .errors = "/dev/null"});
    words_free(&command);
    return probe;
}

static void probe_some(struct run *run, const struct host *hosts, size_t count, bool *answered) {
    pid_t probes[AT_ONCE] = {0};
    size_t running = 0;
    for (size_t i = 0; i < count; i++)
        if (!hosts[i].is_lost) {
            probes[i] = start_probe(run, &hosts[i]);
            running++;
        }
    double deadline = clock_now() + start_seconds + run->job.options.silence_limit;
    while (running > 0 && clock_now() < deadline) {
        launch_pause(run, poll_seconds);
        for (size_t i = 0; i < count; i++) {
            int status;
            if (probes[i] == 0 || !process_poll(probes[i], &status))
                continue;
            answered[i] = status == 0;
            probes[i] = 0;
            running--;
        }
    }
    cleanup_end_descendants();
}

void probe_hosts(struct run *run) {
    struct host *hosts = run->job.allocation.hosts;
    size_t count = run->job.allocation.count;
    if (count < 2)
        return;
    bool *answered = allocated(calloc(count, sizeof *answered)), has_any_answered = false;
    for (size_t first = 0; first < count; first += AT_ONCE)
        probe_some(run, hosts + first, count - first < AT_ONCE ? count - first : AT_ONCE,
                   answered + first);
    for (size_t i = 0; i < count; i++)
        has_any_answered |= answered[i];
    for (size_t i = 0; has_any_answered && i < count; i++)
        if (!answered[i] && !hosts[i].is_lost) {
            hosts[i].is_lost = true;
            events_report_lost_host(hosts[i].name, "no process can be started on it");
        }
    free(answered);
}
