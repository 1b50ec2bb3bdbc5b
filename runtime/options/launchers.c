#include "options/launchers.h"

#include "options/options.h"

#include <stdio.h>
#include <string.h>

const char *const launcher_names[LAUNCHER_KINDS] = {
    [LAUNCHER_NONE] = "none",   [LAUNCHER_PRRTE] = "prrte", [LAUNCHER_ORTE] = "orte",
    [LAUNCHER_HYDRA] = "hydra", [LAUNCHER_SLURM] = "slurm", [LAUNCHER_PMIX] = "pmix",
    [LAUNCHER_FLUX] = "flux",   [LAUNCHER_PALS] = "pals"};

bool launchers_parse_name(const char *name, enum launcher_kind *kind) {
    for (int i = 0; i < LAUNCHER_KINDS; i++)
        if (strcmp(name, launcher_names[i]) == 0) {
            *kind = (enum launcher_kind)i;
            return true;
        }
    return false;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Empty if unset.
static const char *text_of(char *const *environment, const char *variable) {
    size_t length = strlen(variable);
    for (; environment && *environment; environment++)
        if (starts_with(*environment, variable) && (*environment)[length] == '=')
            return *environment + length + 1;
    return "";
}

static bool has(char *const *environment, const char *variable) {
    return *text_of(environment, variable) != '\0';
}

static int number_of(char *const *environment, const char *variable) {
    int number;
    return options_parse_count(text_of(environment, variable), &number) ? number : LAUNCH_UNKNOWN;
}

static int either_number(char *const *environment, const char *first, const char *second) {
    return number_of(environment, has(environment, first) ? first : second);
}

// Part of a name would be a wrong name, so one that does not fit stays unknown.
static void set_text(char field[LAUNCH_TEXT_SIZE], const char *text) {
    if (strlen(text) < LAUNCH_TEXT_SIZE)
        memcpy(field, text, strlen(text) + 1);
}

// An mpirun inside a Slurm job starts its daemons with srun, and their children inherit the
// daemons' SLURM_PROCID. So every other sign beats Slurm's.
static enum launcher_kind recognize(char *const *environment) {
    if (has(environment, "PRTE_LAUNCHED"))
        return LAUNCHER_PRRTE;
    if (has(environment, "OMPI_MCA_orte_hnp_uri"))
        return LAUNCHER_ORTE;
    // srun --mpi=pmi2 sets PMI_RANK too, but not this.
    if (has(environment, "MPI_LOCALRANKID"))
        return LAUNCHER_HYDRA;
    if (has(environment, "FLUX_TASK_RANK"))
        return LAUNCHER_FLUX;
    if (has(environment, "PALS_RANKID"))
        return LAUNCHER_PALS;
    const char *pmix_job = text_of(environment, "PMIX_NAMESPACE");
    if (*pmix_job && !starts_with(pmix_job, "slurm.pmix."))
        return LAUNCHER_PMIX;
    // A batch script has SLURM_PROCID but no step, and salloc's shell has a step above INT_MAX.
    if (number_of(environment, "SLURM_STEP_ID") != LAUNCH_UNKNOWN)
        return LAUNCHER_SLURM;
    return *pmix_job ? LAUNCHER_PMIX : LAUNCHER_NONE;
}

static bool is_loopback(const char *address) {
    return starts_with(address, "127.") || strcmp(address, "::1") == 0;
}

// The coordinator is the first address that other hosts can use, or else the first.
static void add_address(struct launch_facts *facts, const char *text, size_t length) {
    size_t used = strlen(facts->addresses);
    if (length == 0 || length >= LAUNCH_TEXT_SIZE || used + length + 2 > LAUNCH_LIST_SIZE)
        return;
    char address[LAUNCH_TEXT_SIZE] = "";
    memcpy(address, text, length);
    snprintf(facts->addresses + used, LAUNCH_LIST_SIZE - used, "%s%s", used ? "," : "", address);
    if (!*facts->coordinator || (is_loopback(facts->coordinator) && !is_loopback(address)))
        set_text(facts->coordinator, address);
}

// "A,B", "[A,B]" or "[A],[B]".
static void add_addresses(struct launch_facts *facts, const char *list, const char *end) {
    while (list < end) {
        size_t length = strcspn(list, ",[]");
        length = length < (size_t)(end - list) ? length : (size_t)(end - list);
        add_address(facts, list, length);
        list += length + 1;
    }
}

// "JOB.0;tcp://A,B:PORT;tcp6://[C,D]:PORT"
static void read_orte_uri(struct launch_facts *facts, const char *uri) {
    while ((uri = strstr(uri, ";tcp"))) {
        uri++;
        const char *end = uri + strcspn(uri, ";"), *list = strstr(uri, "://");
        if (!list || list >= end)
            continue;
        list += strlen("://");
        const char *port = memrchr(list, ':', (size_t)(end - list));
        add_addresses(facts, list, port && end[-1] != ']' ? port : end);
    }
}

// "prterun-HOST-PID@JOB". PMIX_SERVER_URI would not do: it leads to each node's own daemon.
static void read_prrte_namespace(struct launch_facts *facts, const char *name) {
    const char *first = strchr(name, '-'), *last = strrchr(name, '-');
    if (first != last && strchr(last, '@'))
        add_address(facts, first + 1, (size_t)(last - first - 1));
}

static void read_pmix(char *const *environment, struct launch_facts *facts) {
    facts->process = either_number(environment, "OMPI_COMM_WORLD_RANK", "PMIX_RANK");
    facts->processes = number_of(environment, "OMPI_COMM_WORLD_SIZE");
    facts->local_process = number_of(environment, "OMPI_COMM_WORLD_LOCAL_RANK");
    const char *name = text_of(environment, "PMIX_NAMESPACE");
    set_text(facts->job_id, *name ? name : text_of(environment, "OMPI_MCA_ess_base_jobid"));
}

static void read_hydra(char *const *environment, struct launch_facts *facts) {
    facts->process = either_number(environment, "PMI_RANK", "PMI_ID");
    facts->processes = number_of(environment, "PMI_SIZE");
    facts->local_process = number_of(environment, "MPI_LOCALRANKID");
}

static void read_slurm(char *const *environment, struct launch_facts *facts) {
    facts->process = number_of(environment, "SLURM_PROCID");
    facts->processes = either_number(environment, "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS");
    facts->local_process = number_of(environment, "SLURM_LOCALID");
    int job = number_of(environment, "SLURM_JOB_ID");
    int step = number_of(environment, "SLURM_STEP_ID");
    if (job != LAUNCH_UNKNOWN && step != LAUNCH_UNKNOWN)
        snprintf(facts->job_id, sizeof facts->job_id, "%d.%d", job, step);
    const char *address = text_of(environment, "SLURM_LAUNCH_NODE_IPADDR");
    add_address(facts, address, strlen(address));
}

// `variables` hold the rank, the size, the local rank and the job's name.
static void read_task(char *const *environment, struct launch_facts *facts,
                      const char *const *variables) {
    facts->process = number_of(environment, variables[0]);
    facts->processes = number_of(environment, variables[1]);
    facts->local_process = number_of(environment, variables[2]);
    set_text(facts->job_id, text_of(environment, variables[3]));
}

static void read_launcher(char *const *environment, struct launch_facts *facts) {
    switch (facts->launcher) {
    case LAUNCHER_PRRTE:
        read_pmix(environment, facts);
        read_prrte_namespace(facts, facts->job_id);
        break;
    case LAUNCHER_ORTE:
        read_pmix(environment, facts);
        read_orte_uri(facts, text_of(environment, "OMPI_MCA_orte_hnp_uri"));
        break;
    case LAUNCHER_PMIX:
        read_pmix(environment, facts);
        break;
    case LAUNCHER_HYDRA:
        read_hydra(environment, facts);
        break;
    case LAUNCHER_SLURM:
        read_slurm(environment, facts);
        break;
    case LAUNCHER_FLUX:
        read_task(environment, facts,
                  (const char *[]){"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID",
                                   "FLUX_JOB_ID"});
        break;
    case LAUNCHER_PALS:
        read_task(environment, facts,
                  (const char *[]){"PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_RANKID", "PALS_APID"});
        break;
    default:
        facts->process = facts->local_process = 0;
        facts->processes = 1;
    }
}

struct settings {
    char *const *environment;
    char *error;
    size_t error_size;
    bool is_good;
};

static void refuse(struct settings *settings, const char *variable, const char *expected) {
    snprintf(settings->error, settings->error_size, "%s: bad value '%.80s'; expected %s", variable,
             text_of(settings->environment, variable), expected);
    settings->is_good = false;
}

static void override_number(struct settings *settings, const char *variable, int least,
                            int *field) {
    int number = number_of(settings->environment, variable);
    if (number >= least)
        *field = number;
    else if (has(settings->environment, variable))
        refuse(settings, variable, least ? "a whole number above 0" : "a whole number");
}

static void override_texts(struct settings *settings, struct launch_facts *facts) {
    const char *job = text_of(settings->environment, LAUNCHER_JOB_VARIABLE);
    if (strlen(job) >= LAUNCH_TEXT_SIZE)
        refuse(settings, LAUNCHER_JOB_VARIABLE, "at most 255 bytes");
    else if (*job)
        set_text(facts->job_id, job);
    const char *list = text_of(settings->environment, LAUNCHER_COORDINATOR_VARIABLE);
    if (!*list)
        return;
    *facts->coordinator = *facts->addresses = '\0';
    add_addresses(facts, list, list + strlen(list));
    if (!*facts->coordinator)
        refuse(settings, LAUNCHER_COORDINATOR_VARIABLE, "names or addresses with commas between");
}

// NOLINTNEXTLINE(readability-non-const-parameter): `error` is written through `settings`
bool launchers_detect(char *const *environment, struct launch_facts *facts, char *error,
                      size_t error_size) {
    struct settings settings = {environment, error, error_size, true};
    *facts = (struct launch_facts){.launcher = recognize(environment)};
    const char *name = text_of(environment, LAUNCHER_VARIABLE);
    if (*name && !launchers_parse_name(name, &facts->launcher))
        refuse(&settings, LAUNCHER_VARIABLE, LAUNCHER_NAMES);
    read_launcher(environment, facts);
    set_text(facts->scheduler_job_id, text_of(environment, "SLURM_JOB_ID"));
    override_number(&settings, "RESIL_RANK", 0, &facts->process);
    override_number(&settings, "RESIL_SIZE", 1, &facts->processes);
    override_number(&settings, "RESIL_LOCAL_RANK", 0, &facts->local_process);
    override_texts(&settings, facts);
    return settings.is_good;
}
