// The private parts of PRRTE that the library uses. No header of them is installed. Each is weak,
// since the library is also loaded into the scripts and wrappers that lead to PRRTE.
#ifndef RESIL_PRRTE_ABI_H
#define RESIL_PRRTE_ABI_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/time.h>

// The versions against whose source this file is checked, and which have passed the host campaign.
#define PRRTE_TESTED_VERSIONS "3.0.14"

// The daemons' namespace ends in "@0", and the job's in "@1".
struct prrte_name {
    char namespace[256];
    uint32_t rank;
};

enum {
    PRRTE_PROCESS_TERMINATED = 20,
    PRRTE_PROCESS_FIRST_ERROR = 50,
    PRRTE_PROCESS_ABORTED_BY_SIGNAL = 54,
    PRRTE_JOB_RUNNING = 14,
    PRRTE_JOB_COMMUNICATION_FAILED = 56,
};

#define WEAK __attribute__((weak))

extern WEAK const char prte_version_string[];
extern WEAK const struct prrte_name prte_process_info; // its first member
extern WEAK bool prte_prteds_term_ordered, prte_abnormal_term_ordered;
extern WEAK void *prte_event_base;
extern WEAK int prte_clean_output; // a stream to standard output; a negative one takes nothing

WEAK void *prte_get_proc_object(const struct prrte_name *process);
WEAK uint32_t prte_get_proc_daemon_vpid(const struct prrte_name *process);
WEAK char *prte_get_proc_hostname(const struct prrte_name *process);
WEAK uint32_t prte_rml_get_route(uint32_t daemon);
WEAK int prte_rml_route_lost(uint32_t daemon);

// Every change of state in mpirun goes through one of these.
void prte_state_base_activate_proc_state(struct prrte_name *process, uint32_t state);
void prte_state_base_activate_job_state(void *job, int32_t state);

// From libevent, which runs PRRTE's one thread for changes of state.
enum { EVENT_TIMEOUT = 1, EVENT_READ = 2 };
WEAK int event_base_once(void *base, int descriptor, short events,
                         void (*callback)(int descriptor, short events, void *argument),
                         void *argument, const struct timeval *delay);

#endif
