// Launcher detection, on the variables that each launcher sets.
#include "expect.h"
#include "options/launchers.h"

#include <string.h>

static struct launch_facts facts;
static char error[256];

#define DETECT(...) launchers_detect((char *[]){__VA_ARGS__, NULL}, &facts, error, sizeof error)

// What a daemon that srun has started passes down to its children.
#define IN_A_STEP                                                                                  \
    "SLURM_JOB_ID=41", "SLURM_STEP_ID=2", "SLURM_PROCID=1", "SLURM_STEP_NUM_TASKS=2",              \
        "SLURM_NTASKS=16", "SLURM_LOCALID=0", "SLURM_LAUNCH_NODE_IPADDR=10.1.0.1"
#define OPEN_MPI "OMPI_COMM_WORLD_RANK=5", "OMPI_COMM_WORLD_SIZE=8", "OMPI_COMM_WORLD_LOCAL_RANK=1"

static bool is_placed(enum launcher_kind launcher, int process, int processes, int local) {
    return facts.launcher == launcher && facts.process == process && facts.processes == processes &&
           facts.local_process == local;
}

static bool has_texts(const char *job_id, const char *coordinator, const char *addresses) {
    return !strcmp(facts.job_id, job_id) && !strcmp(facts.coordinator, coordinator) &&
           !strcmp(facts.addresses, addresses);
}

static void test_none(void) {
    EXPECT(DETECT("PRTE_LAUNCHED_NOT=1", "PMIX_NAMESPACE="));
    EXPECT(is_placed(LAUNCHER_NONE, 0, 1, 0) && has_texts("", "", ""));
    EXPECT(DETECT("SLURM_JOB_ID=41", "SLURM_PROCID=0", "SLURM_NTASKS=16"));
    EXPECT(is_placed(LAUNCHER_NONE, 0, 1, 0) && !strcmp(facts.scheduler_job_id, "41"));
    EXPECT(DETECT("SLURM_JOB_ID=41", "SLURM_STEP_ID=4294967290", "SLURM_NTASKS=16"));
    EXPECT(is_placed(LAUNCHER_NONE, 0, 1, 0));
}

static void test_prrte(void) {
    EXPECT(DETECT(IN_A_STEP, OPEN_MPI, "PRTE_LAUNCHED=1", "PMIX_NAMESPACE=prterun-node-07-233@1",
                  "PMIX_SERVER_URI4=prterun-node-07-233@0.1;tcp4://127.0.0.1:36349"));
    EXPECT(is_placed(LAUNCHER_PRRTE, 5, 8, 1));
    EXPECT(has_texts("prterun-node-07-233@1", "node-07", "node-07"));
    EXPECT(!strcmp(facts.scheduler_job_id, "41"));
    EXPECT(DETECT("PRTE_LAUNCHED=1", "PMIX_NAMESPACE=custom", "PMIX_RANK=3"));
    EXPECT(is_placed(LAUNCHER_PRRTE, 3, -1, -1) && has_texts("custom", "", ""));
}

static void test_flux_and_pals(void) {
    EXPECT(DETECT(IN_A_STEP, "FLUX_TASK_RANK=5", "FLUX_JOB_SIZE=8", "FLUX_TASK_LOCAL_ID=1",
                  "FLUX_JOB_ID=f2Ab", "PMIX_NAMESPACE=f2Ab"));
    EXPECT(is_placed(LAUNCHER_FLUX, 5, 8, 1) && has_texts("f2Ab", "", ""));
    EXPECT(DETECT("PALS_RANKID=5", "PMI_SIZE=8", "PALS_LOCAL_RANKID=1", "PALS_APID=7c-1e"));
    EXPECT(is_placed(LAUNCHER_PALS, 5, 8, 1) && has_texts("7c-1e", "", ""));
}

static void test_orte(void) {
    char uri[] = "OMPI_MCA_orte_hnp_uri=9060.0;tcp://127.0.0.1,10.0.0.2:48791;"
                 "tcp6://[fd00::2,fd01::2]:40661";
    EXPECT(DETECT(IN_A_STEP, OPEN_MPI, "PMIX_NAMESPACE=9061", uri));
    EXPECT(is_placed(LAUNCHER_ORTE, 5, 8, 1));
    EXPECT(has_texts("9061", "10.0.0.2", "127.0.0.1,10.0.0.2,fd00::2,fd01::2"));
    EXPECT(DETECT("OMPI_MCA_orte_hnp_uri=1.0;usock;tcp6://[::1],[fd00::2]:9;ud://1.2.3"));
    EXPECT(has_texts("", "fd00::2", "::1,fd00::2"));
    EXPECT(DETECT("OMPI_MCA_orte_hnp_uri=1.0;tcp;tcp://;tcp6://[:"));
    EXPECT(is_placed(LAUNCHER_ORTE, -1, -1, -1) && has_texts("", "", ""));
}

static void test_hydra(void) {
    EXPECT(DETECT(IN_A_STEP, "PMI_RANK=3", "PMI_SIZE=4", "MPI_LOCALRANKID=1", "PMI_FD=6"));
    EXPECT(is_placed(LAUNCHER_HYDRA, 3, 4, 1) && has_texts("", "", ""));
    EXPECT(DETECT("PMI_ID=3", "PMI_PORT=node1:4000", "MPI_LOCALRANKID=1"));
    EXPECT(is_placed(LAUNCHER_HYDRA, 3, -1, 1));
}

static void test_slurm_and_pmix(void) {
    EXPECT(DETECT(IN_A_STEP, "PMI_RANK=1", "PMI_FD=9"));
    EXPECT(is_placed(LAUNCHER_SLURM, 1, 2, 0) && has_texts("41.2", "10.1.0.1", "10.1.0.1"));
    EXPECT(DETECT(IN_A_STEP, "PMIX_NAMESPACE=slurm.pmix.41.2", "PMIX_RANK=1"));
    EXPECT(is_placed(LAUNCHER_SLURM, 1, 2, 0));
    EXPECT(DETECT(IN_A_STEP, "PMIX_NAMESPACE=other", "PMIX_RANK=6"));
    EXPECT(is_placed(LAUNCHER_PMIX, 6, -1, -1) && has_texts("other", "", ""));
}

static void test_settings(void) {
    EXPECT(DETECT(IN_A_STEP, OPEN_MPI, "PRTE_LAUNCHED=1", "RESIL_LAUNCHER=slurm"));
    EXPECT(is_placed(LAUNCHER_SLURM, 1, 2, 0));
    EXPECT(DETECT(IN_A_STEP, "RESIL_RANK=6", "RESIL_SIZE=7", "RESIL_LOCAL_RANK=2",
                  "RESIL_JOB_ID=mine", "RESIL_COORDINATOR=[fd00::9],head"));
    EXPECT(is_placed(LAUNCHER_SLURM, 6, 7, 2) && has_texts("mine", "fd00::9", "fd00::9,head"));
    EXPECT(!DETECT(IN_A_STEP, "RESIL_LAUNCHER=lsf") && strstr(error, "RESIL_LAUNCHER: bad"));
    EXPECT(is_placed(LAUNCHER_SLURM, 1, 2, 0));
    EXPECT(!DETECT("RESIL_SIZE=0") && strstr(error, "RESIL_SIZE"));
    EXPECT(!DETECT("RESIL_RANK=-1") && strstr(error, "RESIL_RANK"));
    EXPECT(!DETECT("RESIL_COORDINATOR=,") && strstr(error, "RESIL_COORDINATOR"));
}

static void test_long_values(void) {
    char uri[4096] = "OMPI_MCA_orte_hnp_uri=1.0;tcp://", name[4096] = "PMIX_NAMESPACE=";
    for (size_t at = strlen(uri); at + 1 < sizeof uri; at++)
        uri[at] = at % 8 ? 'a' : ',';
    memset(name + strlen(name), 'n', 1000);
    EXPECT(DETECT(uri, name) && !*facts.job_id && !strcmp(facts.coordinator, "aaaaaaa"));
}

int main(void) {
    test_none();
    test_prrte();
    test_flux_and_pals();
    test_orte();
    test_hydra();
    test_slurm_and_pmix();
    test_settings();
    test_long_values();
    return 0;
}
