#include "message_log/determinants.h"

#include "checkpoint/redundancy/redundancy.h"
#include "message_log/message_log.h"
#include "mpi/requests.h"
#include "ulfm/team.h"

#include <string.h>

enum { TAG_FIRST, TAG_MORE };
enum {
    // Below Open MPI's limit for shared memory, so that a piece leaves the process at once.
    PIECE_BYTES = 3072,
    // What a piece takes at the partner until that collects it.
    BYTES_OF_A_FRAGMENT = 64,
};

static struct buffer kept;
static int owner = NO_RANK;
static MPI_Request receiving;
static bool is_receiving;
static char piece[PIECE_BYTES];

void determinants_send(struct reader bytes, bool is_first) {
    for (int tag = is_first ? TAG_FIRST : TAG_MORE; bytes.left; tag = TAG_MORE) {
        size_t size = bytes.left < PIECE_BYTES ? bytes.left : PIECE_BYTES;
        void *copy = memcpy(checked_calloc(1, size), reader_take(&bytes, size), size);
        MPI_Request request = MPI_REQUEST_NULL;
        // An error is a death, which the program's own call will find.
        PMPI_Isend(copy, (int)size, MPI_BYTE, redundancy.neighbours.partner, tag, team.determinants,
                   &request);
        requests_abandon(request, copy);
        message_log_charge(BYTES_OF_A_FRAGMENT);
    }
}

static void keep(const MPI_Status *status) {
    int size;
    PMPI_Get_count(status, MPI_BYTE, &size);
    if (status->MPI_TAG == TAG_FIRST) {
        kept.size = 0;
        owner = status->MPI_SOURCE;
    }
    buffer_append(&kept, piece, (size_t)size);
}

// Unlike a probe, a receive finds the messages of a process that has died.
void determinants_collect(void) {
    while (team.determinants != MPI_COMM_NULL) {
        if (!is_receiving &&
            PMPI_Irecv(piece, sizeof piece, MPI_BYTE, redundancy.neighbours.held_rank, MPI_ANY_TAG,
                       team.determinants, &receiving) != MPI_SUCCESS)
            return;
        int done = false;
        MPI_Status status;
        int error = PMPI_Test(&receiving, &done, &status);
        is_receiving = receiving != MPI_REQUEST_NULL;
        if (error != MPI_SUCCESS || !done)
            return;
        keep(&status);
    }
}

void determinants_close(void) {
    determinants_collect();
    if (!is_receiving)
        return;
    is_receiving = false;
    PMPI_Cancel(&receiving);
    PMPI_Wait(&receiving, MPI_STATUS_IGNORE);
}

int determinants_owner(void) {
    return owner;
}

struct reader determinants_kept(void) {
    return reader_of(&kept);
}

void determinants_forget(void) {
    buffer_release(&kept);
    owner = NO_RANK;
}
