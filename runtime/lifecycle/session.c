#include "lifecycle/session.h"

#include "lifecycle/world.h"
#include "mpi/call.h"
#include "mpi/errors.h"
#include "state/globals.h"

#include <stdio.h>
#include <string.h>

static struct {
    int made;
    int open;
} saved;

void sessions_start(void) {
    GLOBALS_ADD_OWN("the sessions", saved);
}

bool sessions_have_been_used(void) {
    return saved.made;
}

bool sessions_have_ended(void) {
    return saved.made && !saved.open && !world_is_in_use();
}

#if HAS_MPI_4_CALLS

struct session {
    MPI_Errhandler errhandler;
    int thread_level;
};

static const char *const level_names[] = {[MPI_THREAD_SINGLE] = "MPI_THREAD_SINGLE",
                                          [MPI_THREAD_FUNNELED] = "MPI_THREAD_FUNNELED",
                                          [MPI_THREAD_SERIALIZED] = "MPI_THREAD_SERIALIZED",
                                          [MPI_THREAD_MULTIPLE] = "MPI_THREAD_MULTIPLE"};

static const struct {
    const char *name;
    MPI_Comm comm;
} process_sets[] = {{"mpi://WORLD", MPI_COMM_WORLD}, {"mpi://SELF", MPI_COMM_SELF}};

enum { PROCESS_SETS = sizeof process_sets / sizeof *process_sets };

#define SESSION_OR_RAISE(handle)                                                                   \
    OR_RAISE(handle_is_own(handle) ? (struct session *)handle_object(handle) : NULL, MPI_ERR_ARG,  \
             NULL, __func__)

static int raise_on(const struct session *session, int error, const char *call) {
    IN_RUNTIME;
    return errors_raise(session->errhandler, &(MPI_Session){handle_for(session)}, error, call);
}

// Threads may start sessions at any time, so each gets all that MPI can give.
int MPI_Session_init(MPI_Info hints, MPI_Errhandler handler, MPI_Session *made) {
    IN_RUNTIME;
    (void)hints;
    int level = world_open(NULL, NULL, MPI_THREAD_MULTIPLE);
    comm_of(MPI_COMM_SELF, __func__);
    struct session *session = HEAP_NEW(struct session, FIRST_NUMBER(errhandler, thread_level), 0);
    *session = (struct session){errors_hold(handler), level};
    *made = handle_for(session);
    saved.made++;
    saved.open++;
    return MPI_SUCCESS;
}

int MPI_Session_finalize(MPI_Session *handle) {
    struct session *session = SESSION_OR_RAISE(*handle);
    errors_release(session->errhandler);
    heap_free(session);
    *handle = MPI_SESSION_NULL;
    saved.open--;
    return MPI_SUCCESS;
}

int MPI_Session_get_info(MPI_Session handle, MPI_Info *info) {
    const struct session *session = SESSION_OR_RAISE(handle);
    MPI_Info_create(info);
    return MPI_Info_set(*info, "thread_level", level_names[session->thread_level]);
}

#ifdef OPEN_MPI
// Hints may be ignored.
int MPI_Session_set_info(MPI_Session handle, MPI_Info hints) {
    (void)hints;
    SESSION_OR_RAISE(handle);
    return MPI_SUCCESS;
}
#endif

int MPI_Session_set_errhandler(MPI_Session handle, MPI_Errhandler handler) {
    errors_assign(&SESSION_OR_RAISE(handle)->errhandler, handler);
    return MPI_SUCCESS;
}

int MPI_Session_get_errhandler(MPI_Session handle, MPI_Errhandler *handler) {
    *handler = errors_hold(SESSION_OR_RAISE(handle)->errhandler);
    return MPI_SUCCESS;
}

int MPI_Session_call_errhandler(MPI_Session handle, int error) {
    raise_on(SESSION_OR_RAISE(handle), error, __func__);
    return MPI_SUCCESS;
}

int MPI_Session_get_num_psets(MPI_Session handle, MPI_Info hints, int *count) {
    (void)hints;
    SESSION_OR_RAISE(handle);
    *count = PROCESS_SETS;
    return MPI_SUCCESS;
}

int MPI_Session_get_nth_pset(MPI_Session handle, MPI_Info hints, int index, int *room, char *name) {
    (void)hints;
    const struct session *session = SESSION_OR_RAISE(handle);
    if (index < 0 || index >= PROCESS_SETS || *room < 0)
        return raise_on(session, MPI_ERR_ARG, __func__);
    *room = snprintf(name, (size_t)*room, "%s", process_sets[index].name) + 1;
    return MPI_SUCCESS;
}

static const struct comm *process_set_named(const char *name) {
    for (int i = 0; i < PROCESS_SETS; i++)
        if (strcasecmp(name, process_sets[i].name) == 0)
            return comm_of(process_sets[i].comm, name);
    return NULL;
}

int MPI_Session_get_pset_info(MPI_Session handle, const char *name, MPI_Info *info) {
    const struct session *session = SESSION_OR_RAISE(handle);
    const struct comm *members = process_set_named(name);
    if (!members)
        return raise_on(session, MPI_ERR_ARG, __func__);
    char size[16];
    snprintf(size, sizeof size, "%d", members->size);
    MPI_Info_create(info);
    return MPI_Info_set(*info, "mpi_size", size);
}

int MPI_Group_from_session_pset(MPI_Session handle, const char *name, MPI_Group *made) {
    const struct session *session = SESSION_OR_RAISE(handle);
    const struct comm *members = process_set_named(name);
    return members ? MPI_Comm_group(comm_handle(members), made)
                   : raise_on(session, MPI_ERR_ARG, __func__);
}

#endif
