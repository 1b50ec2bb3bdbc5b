#include "lifecycle/world.h"

#include "base/report.h"
#include "job/ending.h"
#include "lifecycle/finish.h"
#include "lifecycle/session.h"
#include "lifecycle/start.h"
#include "mpi/attributes.h"
#include "mpi/call.h"
#include "mpi/comms.h"
#include "mpi/progress.h"
#include "recovery/deferral.h"
#include "recovery/rollback.h"
#include "replay/answers.h"
#include "replay/mode.h"
#include "state/clocks.h"
#include "state/globals.h"
#include "state/ticks.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static bool initialized;
static bool is_outlived; // by a session
static int thread_level;
static double origin; // of MPI_Wtime

void world_start(void) {
    GLOBALS_ADD_OWN("MPI_Finalized, beside sessions", is_outlived);
    GLOBALS_ADD_OWN("MPI_Initialized", initialized);
    GLOBALS_ADD_OWN("MPI_Finalized", comms_are_finalized);
    GLOBALS_ADD_OWN("the origin of MPI_Wtime", origin);
}

static int allow_threads(int required) {
    int real;
    PMPI_Query_thread(&real);
    if (required < MPI_THREAD_MULTIPLE)
        return required < real ? required : real;
    if (mpi_lock_is_used)
        return required;
    if (real < required && !(settings.spares && progress_add_hook(mpi_lock_switch)))
        return real;
    mpi_lock_start(real == required);
    return required;
}

int world_open(int *argc, char ***argv, int required) {
    if (!job_has_started()) {
        start_job(argc, argv, required);
    } else if (start_is_early) {
        start_is_early = false;
        rollback_reach_init();
    }
    if (!comms_first()) {
        origin = context_now();
        if (!comms_open())
            call_check(ULFM_ERR_PROC_FAILED, NULL, "MPI_Init");
    }
    return allow_threads(required);
}

bool world_is_in_use(void) {
    return initialized && !is_outlived;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    IN_RUNTIME;
    if (initialized)
        report_fatal("MPI_Init was called twice; ask MPI_Initialized before the second call");
    *provided = thread_level = world_open(argc, argv, required);
    initialized = true;
    return MPI_SUCCESS;
}

int MPI_Query_thread(int *provided) {
    *provided = thread_level;
    return MPI_SUCCESS;
}

int MPI_Init(int *argc, char ***argv) {
    int provided;
    return MPI_Init_thread(argc, argv, MPI_THREAD_SINGLE, &provided);
}

int MPI_Initialized(int *flag) {
    *flag = initialized;
    return MPI_SUCCESS;
}

int MPI_Finalized(int *flag) {
    *flag = initialized && (comms_are_finalized || is_outlived);
    return MPI_SUCCESS;
}

int MPI_Finalize(void) {
    IN_RUNTIME;
    deferral_unwind_if_due();
    if (phase_now() == PHASE_UNWINDING)
        return MPI_SUCCESS;
    comm_of(MPI_COMM_WORLD, __func__);
    if (phase_now() == PHASE_REPLAYING)
        replay_diverge("MPI_Finalize");
    // Libraries use this to shut down while MPI still works.
    attributes_clear(MPI_COMM_SELF);
    if ((is_outlived = sessions_have_been_used()))
        return MPI_SUCCESS;
    journal_mode = JOURNAL_OFF;
    finish_mpi();
    return MPI_SUCCESS;
}

int MPI_Abort(MPI_Comm comm, int code) {
    (void)comm;
    char message[96];
    snprintf(message, sizeof message, "rank %d called MPI_Abort with code %d", job.rank, code);
    ending_abort(code & UCHAR_MAX, message);
}

double MPI_Wtime(void) {
    if (ticks_are_on)
        return ticks_read_seconds();
    double now = context_now() + 1e-9 * (double)clocks_shift(CLOCK_STEADY) - origin;
    answer_pass(NULL, __func__, &now, sizeof now);
    return now;
}

int MPI_Get_processor_name(char *name, int *length) {
    IN_RUNTIME;
    char own[MPI_MAX_PROCESSOR_NAME] = "";
    int error = PMPI_Get_processor_name(own, length);
    answer_pass(NULL, __func__, own, sizeof own);
    *length = (int)strlen(own);
    memcpy(name, own, (size_t)*length + 1);
    return error;
}

int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *out) {
    (void)info;
    void *block = resil_malloc((size_t)size);
    memcpy(out, (void *)&block, sizeof block);
    return call_check_local(block ? MPI_SUCCESS : MPI_ERR_NO_MEM, __func__);
}

int MPI_Free_mem(void *block) {
    resil_free(block);
    return MPI_SUCCESS;
}
