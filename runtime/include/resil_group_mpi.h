/* A group of the ranks of a communicator. All of it is here, so libresil-group needs no MPI. */
#ifndef RESIL_GROUP_MPI_H
#define RESIL_GROUP_MPI_H

#include "resil_group.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Collective over an intracommunicator. Ids are ranks. With no key in the options, rank 0 makes one
 * and broadcasts it. If any rank cannot open or start, all get null. */
static inline struct resil_group *resil_group_from_mpi(const struct resil_group_options *options,
                                                       MPI_Comm comm, char *error,
                                                       size_t error_size) {
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    char message[RESIL_GROUP_ERROR_SIZE] = "";
    unsigned char key[RESIL_GROUP_KEY_SIZE] = {0};
    int has_key = options->key || rank != 0 || resil_group_make_key(key);
    int has_mpi = MPI_Bcast(key, sizeof key, MPI_BYTE, 0, comm) == MPI_SUCCESS;

    struct resil_group_options own = *options;
    own.id = (uint64_t)rank;
    if (!own.key && has_key)
        own.key = key;
    struct resil_group *group = resil_group_open(&own, message, sizeof message);
    struct resil_group_card card,
        *cards = (struct resil_group_card *)calloc((size_t)size, sizeof card);
    if (!cards)
        snprintf(message, sizeof message, "there is no memory for the group's cards; free some");
    int failed = group && cards ? size : rank;
    has_mpi =
        has_mpi && MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MIN, comm) == MPI_SUCCESS;

    if (has_mpi && failed == size) {
        card = resil_group_card(group);
        if (own.is_observer)
            memset(&card, 0, sizeof card);
        has_mpi = MPI_Allgather(&card, sizeof card, MPI_BYTE, cards, sizeof card, MPI_BYTE, comm) ==
                  MPI_SUCCESS;
    }
    if (has_mpi && failed == size) {
        size_t count = 0;
        for (int i = 0; i < size; i++)
            if (cards[i].udp_port != 0)
                cards[count++] = cards[i];
        if (!resil_group_start(group, cards, count)) {
            snprintf(message, sizeof message, "%s", resil_group_error(group));
            failed = rank;
        }
        has_mpi = MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MIN, comm) == MPI_SUCCESS;
    }
    free(cards);
    if (has_mpi && failed == size)
        return group;

    resil_group_close(group);
    if (error && message[0])
        snprintf(error, error_size, "%s", message);
    else if (error && has_mpi)
        snprintf(error, error_size, "rank %d could not open the group; see its error", failed);
    else if (error)
        snprintf(error, error_size, "MPI failed to exchange the cards; repair the communicator");
    return NULL;
}

#endif
