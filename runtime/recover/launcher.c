// Open MPI has loaded PMIx, but its packages bring no pmix.h. These few parts of the standard's
// interface are found by name.
#include "recover/launcher.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { PMIX_BOOL = 1 };
#define PMIX_JOB_CTRL_KILL "pmix.jctrl.kill"

struct pmix_proc {
    char nspace[256];
    uint32_t rank;
};

int launcher_number(const char *variable) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

// The caller stays, since mpirun takes its status from a process that exits.
static void kill_others(void) {
    void *(*create_info)(size_t) = dlsym(RTLD_DEFAULT, "PMIx_Info_create");
    int (*load_info)(void *, const char *, const void *, uint16_t) =
        dlsym(RTLD_DEFAULT, "PMIx_Info_load");
    int (*control)(const struct pmix_proc *, size_t, const void *, size_t, void **, size_t *) =
        dlsym(RTLD_DEFAULT, "PMIx_Job_control");
    const char *name = getenv("PMIX_NAMESPACE");
    int own = launcher_number("OMPI_COMM_WORLD_RANK"),
        count = launcher_number("OMPI_COMM_WORLD_SIZE");
    struct pmix_proc *others = calloc((size_t)count, sizeof *others);
    if (!create_info || !load_info || !control || !name || !others || count <= 1) {
        free(others);
        return;
    }
    for (int i = 0; i < count - 1; i++) {
        snprintf(others[i].nspace, sizeof others[i].nspace, "%s", name);
        others[i].rank = (uint32_t)(i + (i >= own));
    }
    void *order = create_info(1), *results = NULL;
    load_info(order, PMIX_JOB_CTRL_KILL, &(bool){true}, PMIX_BOOL);
    control(others, (size_t)count - 1, order, 1, &results, &(size_t){0});
    free(others);
}

// MPI_Abort comes to PMIx_Abort, after a banner that would bury Resil's message. In a job that
// tolerates faults, that call only sets the status, and the other processes would wait for ever.
bool launcher_end_job(int status) {
    int (*pmix_abort)(int, const char *, void *, size_t) = dlsym(RTLD_DEFAULT, "PMIx_Abort");
    if (!pmix_abort || pmix_abort(status, NULL, NULL, 0) != 0)
        return false;
    kill_others();
    return true;
}
