// A program that has sessions and no MPI_Init. It makes communicators before the loop and in it.
// RUN: all-levels --may-fall-back %t %s
#include "Inputs/digest.h"

#include <string.h>

static MPI_Comm comm_of_set(MPI_Session session, const char *name) {
    MPI_Group group;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, name, &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

int main(void) {
    MPI_Session session;
    int rank, flag;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Initialized(&flag);
    mix((unsigned long)flag);
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &flag);
    mix(flag >= 2);
    // Open MPI's own call fails.
#ifdef _RESIL
    MPI_Info facts;
    char size[16];
    MPI_Session_get_pset_info(session, "mpi://WORLD", &facts);
    MPI_Info_get(facts, "mpi_size", sizeof size - 1, size, &flag);
    MPI_Info_free(&facts);
    if (strcmp(size, "2") != 0)
        return 1;
#endif
    MPI_Comm all = comm_of_set(session, "mpi://WORLD");
    MPI_Comm_rank(all, &rank);
    mix((unsigned long)rank);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        meet(all);
        if (step % 5 == 3) {
            MPI_Comm_free(&all);
            all = comm_of_set(session, "mpi://WORLD");
        }
    }
    print_digest(rank);
    MPI_Comm_free(&all);
    return MPI_Session_finalize(&session);
}
