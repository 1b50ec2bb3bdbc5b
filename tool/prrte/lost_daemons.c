// Preloaded into Open MPI's mpirun, which ends its job when it loses a host's daemon. This library
// holds that failure back until `resil run` knows that the host's processes are gone. It then
// reports each as killed, which mpirun and ULFM survive.
#include "prrte/abi.h"
#include "prrte/channel.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

// For a failure that names no daemon, to be followed by one that does.
static const struct timeval patience = {.tv_sec = 2};

enum daemon_state { DAEMON_RUNNING, DAEMON_UNREACHABLE, DAEMON_GONE };

static __typeof__(prte_state_base_activate_proc_state) *set_process_state;
static __typeof__(prte_state_base_activate_job_state) *set_job_state;

static int channel = -1;
static atomic_bool is_active; // other threads start the processes, and change states until then
static uint32_t daemon_count, process_count;
static enum daemon_state *daemons;
static bool *has_ended; // for each process
static uintptr_t named_failures;

static bool is_tested(const char *version) {
    static const char *const tested[] = {PRRTE_TESTED_VERSIONS};
    for (size_t i = 0; i < sizeof tested / sizeof *tested; i++)
        if (strcmp(version, tested[i]) == 0)
            return true;
    return false;
}

// The ranks must inherit neither the library nor the socket.
__attribute__((constructor)) static void take_channel(void) {
    set_process_state = dlsym(RTLD_NEXT, "prte_state_base_activate_proc_state");
    set_job_state = dlsym(RTLD_NEXT, "prte_state_base_activate_job_state");
    const char *number = getenv(CHANNEL_VARIABLE), *libraries = getenv("LD_PRELOAD");
    if (!prte_version_string || !number || !libraries)
        return;
    int descriptor = (int)strtol(number, NULL, 10);
    if (fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0 && is_tested(prte_version_string))
        channel = descriptor;
    unsetenv(CHANNEL_VARIABLE);
    if (strchr(libraries, ':'))
        setenv("LD_PRELOAD", strchr(libraries, ':') + 1, 1);
    else
        unsetenv("LD_PRELOAD");
}

static struct prrte_name daemon_name(uint32_t daemon) {
    struct prrte_name name = prte_process_info;
    name.rank = daemon;
    return name;
}

static struct prrte_name process_name(uint32_t process) {
    struct prrte_name name = daemon_name(process);
    name.namespace[strlen(name.namespace) - 1] = '1';
    return name;
}

static uint32_t count_named(struct prrte_name name) {
    while (prte_get_proc_object(&name))
        name.rank++;
    return name.rank;
}

static bool is_among(const struct prrte_name *name, struct prrte_name end) {
    return name->rank < end.rank && strcmp(name->namespace, end.namespace) == 0;
}

static bool is_ending(void) {
    return prte_prteds_term_ordered || prte_abnormal_term_ordered;
}

static void tell(enum channel_subject subject, uint32_t daemon) {
    struct channel_message message = {.subject = (int32_t)subject, .daemon = daemon};
    struct prrte_name name = daemon_name(daemon);
    const char *host = prte_get_proc_hostname(&name);
    snprintf(message.host, sizeof message.host, "%s", host ? host : "");
    send(channel, &message, sizeof message, MSG_NOSIGNAL);
}

static void report_processes_of(uint32_t daemon) {
    daemons[daemon] = DAEMON_GONE;
    named_failures++;
    prte_rml_route_lost(daemon);
    for (struct prrte_name name = process_name(0); name.rank < process_count; name.rank++)
        if (!has_ended[name.rank] && prte_get_proc_daemon_vpid(&name) == daemon)
            set_process_state(&name, PRRTE_PROCESS_ABORTED_BY_SIGNAL);
}

static void listen_to_channel(void);

static void take_message(int descriptor, short events, void *unused) {
    (void)events, (void)unused;
    struct channel_message message;
    if (recv(descriptor, &message, sizeof message, 0) != sizeof message)
        return;
    if (message.daemon < daemon_count && daemons[message.daemon] != DAEMON_GONE)
        report_processes_of(message.daemon);
    listen_to_channel();
}

static void listen_to_channel(void) {
    event_base_once(prte_event_base, channel, EVENT_READ, take_message, NULL, NULL);
}

// A daemon that is reached through another would end with that one.
static bool reaches_all_directly(void) {
    for (uint32_t daemon = 1; daemon < daemon_count; daemon++)
        if (prte_rml_get_route(daemon) != daemon)
            return false;
    return true;
}

static void activate(void) {
    daemon_count = count_named(daemon_name(0));
    process_count = count_named(process_name(0));
    if (daemon_count == 0 || process_count == 0 || !reaches_all_directly())
        return;
    daemons = calloc(daemon_count, sizeof *daemons);
    has_ended = calloc(process_count, sizeof *has_ended);
    if (!daemons || !has_ended)
        return;
    for (uint32_t daemon = 1; daemon < daemon_count; daemon++)
        tell(CHANNEL_STARTED, daemon);
    listen_to_channel();
    // From now on it would only get advice about a lost daemon, amid the program's output.
    prte_clean_output = -1;
    is_active = true;
}

static bool holds_back_daemon(uint32_t daemon, uint32_t state) {
    if (daemon == 0 || state < PRRTE_PROCESS_FIRST_ERROR || is_ending())
        return false;
    named_failures++;
    if (daemons[daemon] == DAEMON_RUNNING) {
        daemons[daemon] = DAEMON_UNREACHABLE;
        tell(CHANNEL_UNREACHABLE, daemon);
    }
    return true;
}

// mpirun counts ends, and would stop the job early if a lost daemon's last words added one.
static bool holds_back_process(const struct prrte_name *name, uint32_t state) {
    uint32_t daemon = prte_get_proc_daemon_vpid(name);
    if (has_ended[name->rank] && daemon < daemon_count && daemons[daemon] == DAEMON_GONE)
        return true;
    if (state == PRRTE_PROCESS_TERMINATED)
        has_ended[name->rank] = true;
    return false;
}

void prte_state_base_activate_proc_state(struct prrte_name *process, uint32_t state) {
    if (is_active && is_among(process, daemon_name(daemon_count)) &&
        holds_back_daemon(process->rank, state))
        return;
    if (is_active && is_among(process, process_name(process_count)) &&
        holds_back_process(process, state))
        return;
    set_process_state(process, state);
}

static void fail_unless_named(int descriptor, short events, void *count_before) {
    (void)descriptor, (void)events;
    if (named_failures == (uintptr_t)count_before)
        set_job_state(NULL, PRRTE_JOB_COMMUNICATION_FAILED);
}

void prte_state_base_activate_job_state(void *job, int32_t state) {
    if (state == PRRTE_JOB_RUNNING && channel >= 0 && !is_active)
        activate();
    // A write to a dead daemon may fail before the read that tells which one it is.
    if (is_active && !job && state == PRRTE_JOB_COMMUNICATION_FAILED && !is_ending())
        event_base_once(prte_event_base, -1, EVENT_TIMEOUT, fail_unless_named,
                        (void *)named_failures, &patience);
    else
        set_job_state(job, state);
}
