#include "ulfm/open_mpi_fixes.h"

#include "base/context.h"
#include "base/map.h"
#include "job/mpi_lock.h"
#include "options/open_mpi_versions.h"
#include "ulfm/team.h"
#include "ulfm/ulfm.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char segment_folder[64];
static const char *obstacle;
static bool are_on;

const char *open_mpi_fixes_obstacle(void) {
    return obstacle;
}

static void ignore_signal(int number) {
    (void)number;
}

typedef int help_function(const char *file, const char *topic, int has_header, ...);

// Resil rebuilds topologies itself and opens files on one process, so Open MPI's warning that those
// components are untested after a failure does not apply.
static int show_other_help(const char *file, const char *topic, int has_header, ...) {
    if (strncmp(topic, "module:untested:", strlen("module:untested:")) == 0)
        return 0;
    char *(*format)(const char *, const char *, int, va_list) =
        dlsym(RTLD_DEFAULT, "opal_show_help_vstring");
    va_list arguments;
    va_start(arguments, has_header);
    char *text = format(file, topic, has_header, arguments);
    va_end(arguments);
    if (text)
        fputs(text, stderr);
    free(text);
    return 0;
}

// An MPI_Comm_idup that a death cuts short releases MPI_COMM_NULL, which MPI_Finalize would then
// free.
static void retain_null_comm(void) {
    enum { FEW = 100, MANY = 1 << 24 };
    struct {
        void *class;
        int32_t references;
    } *object = (void *)MPI_COMM_NULL;
    if (object->references > 0 && object->references < FEW)
        object->references += MANY;
}

void open_mpi_fixes_expect_failures(void) {
    if (are_on)
        retain_null_comm();
    help_function **hook = dlsym(RTLD_DEFAULT, "opal_show_help");
    if (are_on && hook && dlsym(RTLD_DEFAULT, "opal_show_help_vstring"))
        *hook = show_other_help;
}

// Open MPI names its shared memory by a 16-bit hash of the job's name, so two jobs on a host may
// get each other's messages. No two servers on a host have one address.
static void keep_segments_apart(void) {
    const char *server = getenv("PMIX_SERVER_URI4"), *name = getenv("PMIX_NAMESPACE");
    if (!server || !name)
        return;
    snprintf(segment_folder, sizeof segment_folder, "/dev/shm/resil-mpi-%016" PRIx64,
             hash_mix(hash_mix(hash_text(server), hash_text(name)), geteuid()));
    mkdir(segment_folder, 0700);
    struct stat status;
    if (lstat(segment_folder, &status) || !S_ISDIR(status.st_mode) || status.st_uid != geteuid()) {
        *segment_folder = '\0';
        return;
    }
    setenv("OMPI_MCA_btl_sm_backing_directory", segment_folder, 0);
    setenv("OMPI_MCA_osc_sm_backing_directory", segment_folder, 0);
    setenv("OMPI_MCA_osc_rdma_backing_directory", segment_folder, 0);
    setenv("OMPI_MCA_osc_ucx_backing_directory", segment_folder, 0);
}

void open_mpi_fixes_order_cleanup(void) {
    int (*order)(char *path, bool is_directory, bool is_spared, bool is_for_job) =
        dlsym(RTLD_DEFAULT, "opal_pmix_register_cleanup");
    if (order && *segment_folder)
        order(segment_folder, true, false, true);
}

void open_mpi_fixes_apply(void) {
    char banner[MPI_MAX_LIBRARY_VERSION_STRING];
    PMPI_Get_library_version(banner, &(int){0});
    obstacle = open_mpi_why_no_fixes(banner, &settings);
    are_on = !obstacle;
    keep_segments_apart();
    // MPI_Finalize would wait for the dead.
    setenv("OMPI_MCA_async_mpi_finalize", "1", 0);
    // In a deeper tree an agreement may never reach the children of a process that dies during it.
    // This is the star, though Open MPI's help gives it another number.
    setenv("OMPI_MCA_coll_ftagree_era_topology", "3", 0);
    // Emulated puts over TCP crash when their peer dies.
    setenv("OMPI_MCA_btl_tcp_flags", "send,inplace,need-ack,need-csum,hetero-rdma", 0);
    // These collectives add node by node, so a replacement on another node would change the
    // rounding.
    if (settings.spares)
        setenv("OMPI_MCA_coll_han_priority", "0", 0);
    // A peer's address is otherwise fetched when it is first needed, which never ends if it is
    // dead.
    if (settings.spares)
        setenv("OMPI_MCA_mpi_add_procs_cutoff", "2147483647", 0);
    // A write to a dead peer must fail, not kill. Unlike SIG_IGN, a handler does not outlive exec.
    struct sigaction action;
    if (sigaction(SIGPIPE, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
        sigaction(SIGPIPE, &(struct sigaction){.sa_handler = ignore_signal, .sa_flags = SA_RESTART},
                  NULL);
}

// Open MPI ends and frees a request whose peer has died. If a last fragment of it then arrives, it
// calls this handler, which ends the survivor. The failure has already been reported.
// NOLINTNEXTLINE(readability-non-const-parameter): Open MPI's signature
RESIL_EXPORT void ompi_mpi_errors_are_fatal_comm_handler(MPI_Comm *comm, int *error, ...) {
    va_list arguments;
    va_start(arguments, error);
    const char *where = va_arg(arguments, const char *);
    va_end(arguments);
    if (!are_on || comm || !where || !strstr(where, "error after request freed") ||
        !job_has_started() || !team_tolerates_faults())
        NEXT(ompi_mpi_errors_are_fatal_comm_handler)(comm, error, where, NULL);
}

// The making of an intercommunicator or of a group's communicator waits for messages, and never
// asks whether they have failed. So they are remembered, and asked after a failure. Open MPI keeps
// the memory of old requests, and asking one that is complete does nothing. They are forgotten once
// no thread is making a communicator, since that memory then serves other requests.
static struct map makers_messages = MAP_OF(MPI_Request);

typedef int making_step(void *making);

// Nor does it pass on the error, but tries again for ever.
static int give_up_making(void *making) {
    (void)making;
    return ULFM_ERR_PROC_FAILED;
}

RESIL_EXPORT int ompi_comm_request_schedule_append(void *making, making_step *next_step,
                                                   MPI_Request *requests, int count) {
    for (int i = 0; are_on && settings.spares && i < count; i++)
        *(MPI_Request *)map_insert(&makers_messages, (uintptr_t)requests[i], NULL) = requests[i];
    // A repair makes communicators of its own, but only once the other threads have left theirs.
    if (are_on && (mpi_lock_is_recalling() || (team_has_news && !job_is_repairing() &&
                                               !job_has_finished() && team_needs_repair())))
        next_step = give_up_making;
    return NEXT(ompi_comm_request_schedule_append)(making, next_step, requests, count);
}

static bool (*end_if_failed)(MPI_Request);

static int ask_makers_messages(void) {
    size_t cursor = 0;
    for (const MPI_Request *request;
         !job_has_finished() && (request = map_next(&makers_messages, &cursor));)
        end_if_failed(*request);
    return 0;
}

static void start_asking(void) {
    if (end_if_failed)
        return;
    int (*call_now_and_then)(int (*)(void)) = dlsym(RTLD_DEFAULT, "opal_progress_register_lp");
    end_if_failed = dlsym(RTLD_DEFAULT, "ompi_request_is_failed_fn");
    if (call_now_and_then && end_if_failed)
        call_now_and_then(ask_makers_messages);
}

// When a process dies, Open MPI revokes the collectives of every communicator that holds it, and
// crashes on one that is still being made and has none yet. The making fails anyway.
static struct map comms_with_collectives = MAP_OF(bool);

RESIL_EXPORT int mca_coll_base_comm_select(MPI_Comm comm) {
    int error = NEXT(mca_coll_base_comm_select)(comm);
    if (error || !are_on || !settings.spares)
        return error;
    map_insert(&comms_with_collectives, (uintptr_t)comm, NULL);
    if (mpi_lock_count_blocked() <= 1)
        map_release(&makers_messages);
    return error;
}

RESIL_EXPORT int mca_coll_base_comm_unselect(MPI_Comm comm) {
    map_remove(&comms_with_collectives, (uintptr_t)comm);
    return NEXT(mca_coll_base_comm_unselect)(comm);
}

RESIL_EXPORT bool ompi_comm_revoke_local(MPI_Comm comm, bool collectives_only) {
    team_has_news = true;
    if (are_on)
        start_asking();
    // The table stays empty with a build of Open MPI that binds the two calls above itself.
    if (comms_with_collectives.count && !map_find(&comms_with_collectives, (uintptr_t)comm))
        return false;
    return NEXT(ompi_comm_revoke_local)(comm, collectives_only);
}

// Without statuses this reports success for a request that had already failed, and Open MPI's own
// collectives call it so. They would return with their buffers unwritten.
RESIL_EXPORT int ompi_request_default_wait_all(size_t count, MPI_Request *requests,
                                               MPI_Status *statuses) {
    enum { FEW = 16 };
    if (!are_on)
        return NEXT(ompi_request_default_wait_all)(count, requests, statuses);
    MPI_Status few[FEW],
        *many = !statuses && count > FEW ? checked_calloc(count, sizeof *few) : NULL;
    int error = NEXT(ompi_request_default_wait_all)(count, requests,
                                                    statuses ? statuses
                                                    : many   ? many
                                                             : few);
    free(many);
    return error;
}

// When the other leader dies, the making of an intercommunicator broadcasts an empty list, and this
// then divides by zero.
// NOLINTNEXTLINE(readability-function-size): Open MPI's signature
RESIL_EXPORT int ompi_coll_base_bcast_intra_generic(void *buffer, size_t count, MPI_Datatype type,
                                                    int root, MPI_Comm comm, void *module,
                                                    uint32_t count_of_segment, void *tree) {
    return count_of_segment || !are_on
               ? NEXT(ompi_coll_base_bcast_intra_generic)(buffer, count, type, root, comm, module,
                                                          count_of_segment, tree)
               : ULFM_ERR_PROC_FAILED;
}
