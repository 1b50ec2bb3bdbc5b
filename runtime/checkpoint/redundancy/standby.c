#include "checkpoint/redundancy/standby.h"

#include "base/spill.h"
#include "mpi/requests.h"
#include "ulfm/process_map.h"
#include "ulfm/tags.h"
#include "ulfm/team.h"

#include <sys/mman.h>

enum { SMALLEST_IMAGE = 16 << 20, STEP = 8 << 20, PAGE = 4096 };

static struct buffer room = IMAGE_BUFFER;
static size_t announced;

void standby_announce(size_t image_size) {
    if (image_size < SMALLEST_IMAGE || image_size < announced + announced / 8)
        return;
    announced = image_size;
    for (int process = 0; process < process_map_processes(); process++) {
        if (process_map_rank_of(process) != NO_RANK || process_map_is_taken(process))
            continue;
        MPI_Request request = MPI_REQUEST_NULL;
        size_t *size = checked_calloc(1, sizeof *size);
        *size = image_size;
        PMPI_Isend(size, sizeof *size, MPI_BYTE, process, TAG_CALL, team.everyone, &request);
        requests_abandon(request, size);
    }
}

// In steps, so that a repair does not wait for it.
static void touch(size_t size) {
    if (!buffer_reserve(&room, size) || spill_is_on_disk(room.data)) {
        buffer_release(&room);
        return;
    }
    for (size_t done = 0; done < size && !team_needs_repair(); done += STEP) {
        size_t step = room.capacity - done < STEP ? room.capacity - done : STEP;
        for (size_t at = done; at < done + step; at += PAGE)
            ((volatile char *)room.data)[at] = 0;
        madvise(room.data + done, step, MADV_FREE);
        team_progress();
    }
}

bool standby_prepare(void) {
    int caller = process_map_process_of(0), bytes = 0;
    MPI_Status status;
    size_t size;
    if (PMPI_Probe(caller, TAG_CALL, team.everyone, &status) == MPI_SUCCESS)
        PMPI_Get_count(&status, MPI_BYTE, &bytes);
    if (bytes && PMPI_Recv(&size, sizeof size, MPI_BYTE, caller, TAG_CALL, team.everyone,
                           &status) == MPI_SUCCESS)
        touch(size);
    return bytes;
}

void standby_give(struct copy *copy) {
    if (!copy->image.data && spill_fits())
        buffer_swap(&room, &copy->image);
    buffer_release(&room);
}
