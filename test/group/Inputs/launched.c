// The bootstraps that need a launcher. All ranks reach each other, and then with "kill" the last
// one dies. Probes cannot find that in time, so the word must come from PMIx.
//
//   launched mpi|pmix meet|kill|misopen|absent
#include "../../unit/expect.h"

#include <resil_group_mpi.h>

#include <signal.h>
#include <unistd.h>

static void await_death(struct resil_group *group, uint64_t id) {
    struct resil_group_member member;
    while (resil_group_find(group, id, &member) && !member.is_reported)
        usleep(2000);
    EXPECT(member.state == RESIL_GROUP_IS_DEAD);
}

static void lose_last_rank(struct resil_group *group, int rank, int size) {
    char error[RESIL_GROUP_ERROR_SIZE];
    EXPECT(resil_group_follow_pmix(group, 0, error, sizeof error));
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == size - 1)
        raise(SIGKILL);
    await_death(group, size - 1);
    // This returns only if the event has gone on to MPI's handler.
    EXPECT(MPI_Recv(NULL, 0, MPI_INT, size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) !=
           MPI_SUCCESS);
    printf("rank %d and its MPI know of the death\n", rank);
}

// Without MPI there is no barrier, so each says in its metadata that it is done.
static void await_the_others(struct resil_group *group, int size) {
    EXPECT(resil_group_set_metadata(group, "done", 4));
    struct resil_group_member member;
    for (int id = 0; id < size; id++)
        while (resil_group_find(group, id, &member) && member.metadata_size == 0 &&
               member.state != RESIL_GROUP_HAS_LEFT)
            usleep(2000);
}

int main(int argc, char **argv) {
    const char *rank_text = getenv("OMPI_COMM_WORLD_RANK");
    EXPECT(argc == 3 && rank_text);
    setvbuf(stdout, NULL, _IOLBF, 0);
    const char *plot = argv[2];
    int rank = atoi(rank_text);
    bool has_mpi = strcmp(argv[1], "mpi") == 0, is_absent = strcmp(plot, "absent") == 0;
    if (has_mpi)
        MPI_Init(&argc, &argv);
    struct resil_group_options options = {
        .address = "127.0.0.1", .period = 0.05, .suspicion = 1000};
    if (strcmp(plot, "misopen") == 0 && rank == 1)
        options.address = "nowhere";
    if (is_absent && rank == 1) {
        // It stays until mpirun ends it, when rank 0 has failed.
        sleep(100);
        return 0;
    }
    char error[RESIL_GROUP_ERROR_SIZE];
    struct resil_group *group =
        has_mpi ? resil_group_from_mpi(&options, MPI_COMM_WORLD, error, sizeof error)
                : resil_group_from_pmix(&options, is_absent ? 0.1 : 100, error, sizeof error);
    if (group) {
        int size = (int)resil_group_members(group, NULL, 0);
        EXPECT(resil_group_card(group).id == (uint64_t)rank);
        for (int id = 0; id < size; id++)
            EXPECT(resil_group_ping(group, id, 100) && resil_group_knock(group, id, 100));
        printf("rank %d reaches %d members\n", rank, size);
        if (strcmp(plot, "kill") == 0)
            lose_last_rank(group, rank, size);
        else
            await_the_others(group, size);
        resil_group_leave(group);
        resil_group_close(group);
    } else {
        printf("rank %d: %s\n", rank, error);
    }
    if (has_mpi)
        MPI_Finalize();
    return is_absent;
}
