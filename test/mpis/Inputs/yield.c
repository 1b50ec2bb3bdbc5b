// Preloaded by with-mpi. MPICH over UCX has no setting to yield while it waits, so with more ranks
// than cores every message would cost a time slice.
#include <dlfcn.h>
#include <sched.h>

static unsigned (*progress)(void *);

__attribute__((constructor)) static void find_progress(void) {
    progress = dlsym(RTLD_NEXT, "ucp_worker_progress");
}

unsigned ucp_worker_progress(void *worker) {
    unsigned events = progress(worker);
    if (!events)
        sched_yield();
    return events;
}
