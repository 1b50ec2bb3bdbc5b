#include "recover/cures.h"

#include "base/context.h"
#include "base/map.h"
#include "recover/team.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

void cures_drop_false_warnings(void) {
    help_function **hook = dlsym(RTLD_DEFAULT, "opal_show_help");
    if (hook && dlsym(RTLD_DEFAULT, "opal_show_help_vstring"))
        *hook = show_other_help;
}

void cures_apply(void) {
    // MPI_Finalize would wait for the dead.
    setenv("OMPI_MCA_async_mpi_finalize", "1", 0);
    // Emulated puts over TCP crash when their peer dies.
    setenv("OMPI_MCA_btl_tcp_flags", "send,inplace,need-ack,need-csum,hetero-rdma", 0);
    // These collectives add node by node, so a replacement on another node would change the
    // rounding.
    if (job.options.spares)
        setenv("OMPI_MCA_coll_han_priority", "0", 0);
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
    if (comm || !where || !strstr(where, "error after request freed") || !job.started ||
        !team_tolerates_faults())
        NEXT(ompi_mpi_errors_are_fatal_comm_handler)(comm, error, where, NULL);
}

// When a process dies, Open MPI revokes the collectives of every communicator that holds it, and
// crashes on one that is still being made and has none yet. The making fails anyway.
static struct map comms_with_collectives = MAP_OF(bool);

RESIL_EXPORT int mca_coll_base_comm_select(MPI_Comm comm) {
    int error = NEXT(mca_coll_base_comm_select)(comm);
    if (!error)
        map_insert(&comms_with_collectives, (uintptr_t)comm, NULL);
    return error;
}

RESIL_EXPORT int mca_coll_base_comm_unselect(MPI_Comm comm) {
    map_remove(&comms_with_collectives, (uintptr_t)comm);
    return NEXT(mca_coll_base_comm_unselect)(comm);
}

RESIL_EXPORT bool ompi_comm_revoke_local(MPI_Comm comm, bool collectives_only) {
    // The table stays empty with a build of Open MPI that binds the two calls above itself.
    if (comms_with_collectives.count && !map_find(&comms_with_collectives, (uintptr_t)comm))
        return false;
    return NEXT(ompi_comm_revoke_local)(comm, collectives_only);
}
