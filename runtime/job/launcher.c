// Open MPI has loaded PMIx, so its functions are found by name.
#include "job/launcher.h"

#include "group/pmix_abi.h"
#include "job/placement.h"
#include "job/record.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define DECLARE(Result, name, ...) typedef Result pmx_##name(__VA_ARGS__);
PMX_ENDING_FUNCTIONS(DECLARE)

// What the launcher has put in the environment; 0 if nothing.
static int launcher_number(const char *variable) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

// A launcher that is told to end does not always take its processes with it.
void launcher_bind_life(void) {
    if (record_is_watched())
        prctl(PR_SET_PDEATHSIG, SIGKILL);
}

bool launcher_is_on_first_node(void) {
    const struct launch_facts *facts = placement_facts();
    return facts->process <= 0 || facts->process == facts->local_process;
}

// srun gives the job a name. Hydra does not, but one proxy is the parent of a node's processes.
// The name of an abstract socket has one holder, and goes when that process does.
bool launcher_may_speak_without_pmix(void) {
    if (placement_facts()->launcher == LAUNCHER_NONE)
        return true;
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const char *job = placement_facts()->job_id;
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "resil-ended-%.64s-%d", job,
             *job ? 0 : (int)getppid());
    int holder = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return holder < 0 || bind(holder, (const struct sockaddr *)&name, sizeof name) == 0 ||
           errno != EADDRINUSE;
}

// Kills the processes from `first` to before `end`. The caller stays, since mpirun takes its status
// from a process that exits.
static void kill_others(int first, int end) {
    pmx_Job_control *control = dlsym(RTLD_DEFAULT, "PMIx_Job_control");
    const char *name = getenv("PMIX_NAMESPACE");
    if (!control || !name || end <= first)
        return;
    struct pmx_proc *others = calloc((size_t)(end - first), sizeof *others);
    size_t count = 0;
    for (int rank = first; others && rank < end; rank++)
        if (rank != launcher_number("OMPI_COMM_WORLD_RANK")) {
            snprintf(others[count].nspace, sizeof others[count].nspace, "%s", name);
            others[count++].rank = (uint32_t)rank;
        }
    struct pmx_info order = {PMX_JOB_CTRL_KILL, .value = {PMX_BOOL, .flag = true}}, *results = NULL;
    if (count)
        control(others, count, &order, 1, &results, &(size_t){0});
    free(others);
}

void launcher_kill(int process) {
    if (RESIL_HAS_ULFM)
        kill_others(process, process + 1);
}

// Hydra drops what it has not read when it hears of an abort.
static void wait_until_read(int fd) {
    enum { NAPS = 1000, NAP_MICROSECONDS = 1000 };
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISFIFO(file.st_mode))
        return;
    for (int i = 0, unread; i < NAPS && ioctl(fd, FIONREAD, &unread) == 0 && unread; i++)
        usleep(NAP_MICROSECONDS);
}

static void exit_at_once(int status, void *unused) {
    (void)unused;
    _exit(status);
}

// MPI_Abort comes to PMIx_Abort, after a banner that would bury Resil's message. In a job that
// tolerates faults, that call only sets the status, and the other processes would wait for ever.
bool launcher_end_job(int status) {
    pmx_Abort *pmix_abort = dlsym(RTLD_DEFAULT, "PMIx_Abort");
    if (!pmix_abort || pmix_abort(status, NULL, NULL, 0) != 0) {
        wait_until_read(STDOUT_FILENO);
        wait_until_read(STDERR_FILENO);
        // MPI_Abort is all that is left, and MPICH's would run the program's exit handlers.
        on_exit(exit_at_once, NULL);
        return false;
    }
    if (RESIL_HAS_ULFM)
        kill_others(0, launcher_number("OMPI_COMM_WORLD_SIZE"));
    return true;
}
