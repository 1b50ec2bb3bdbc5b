// Tells launchers apart by the variables that they give a process. It does no I/O.
#ifndef RESIL_LAUNCHERS_H
#define RESIL_LAUNCHERS_H

#include <stdbool.h>
#include <stddef.h>

enum launcher_kind {
    LAUNCHER_NONE,
    LAUNCHER_PRRTE, // Open MPI 5
    LAUNCHER_ORTE,  // Open MPI up to 4
    LAUNCHER_HYDRA, // MPICH
    LAUNCHER_SLURM, // srun
    LAUNCHER_PMIX,  // any other PMIx server
    LAUNCHER_FLUX,  // flux run
    LAUNCHER_PALS,  // the mpiexec of HPE Cray systems
    LAUNCHER_KINDS
};

#define LAUNCHER_VARIABLE "RESIL_LAUNCHER"
#define LAUNCHER_JOB_VARIABLE "RESIL_JOB_ID"
#define LAUNCHER_COORDINATOR_VARIABLE "RESIL_COORDINATOR"
#define LAUNCHER_NAMES "prrte, orte, hydra, slurm, flux, pals, pmix or none"

extern const char *const launcher_names[LAUNCHER_KINDS];

bool launchers_parse_name(const char *name, enum launcher_kind *kind);

enum { LAUNCH_UNKNOWN = -1, LAUNCH_TEXT_SIZE = 256, LAUNCH_LIST_SIZE = 1024 };

// Spares count as processes here. A text that is unknown is empty.
struct launch_facts {
    enum launcher_kind launcher;
    int process;
    int processes;
    int local_process;
    char job_id[LAUNCH_TEXT_SIZE];
    char scheduler_job_id[LAUNCH_TEXT_SIZE];
    char coordinator[LAUNCH_TEXT_SIZE];
    char addresses[LAUNCH_LIST_SIZE]; // all of the coordinator's, with commas between
};

// `environment` is in the form of `environ`. On a bad setting, the facts are those without it, and
// false is returned with a message that names the variable and the cure.
bool launchers_detect(char *const *environment, struct launch_facts *facts, char *error,
                      size_t error_size);

#endif
