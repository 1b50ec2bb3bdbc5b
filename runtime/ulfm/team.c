#include "ulfm/team.h"

#include "base/context.h"
#include "base/report.h"
#include "base/thread.h"
#include "job/process_map.h"
#include "monitor/fencing.h"
#include "ulfm/ulfm.h"

#include <stdlib.h>

bool team_has_news;

static double patience = 20;

bool team_tolerates_faults(void) {
    return ulfm_is_enabled();
}

static void release(MPI_Comm *comm) {
    if (*comm != MPI_COMM_NULL && *comm != MPI_COMM_WORLD)
        PMPI_Comm_free(comm);
    *comm = MPI_COMM_NULL;
}

static bool split_into(MPI_Comm *comm) {
    if (PMPI_Comm_split(job.everyone, job.rank == NO_RANK ? MPI_UNDEFINED : 0, job.rank, comm) ==
        MPI_SUCCESS)
        return true;
    *comm = MPI_COMM_NULL;
    return false;
}

static bool split(void) {
    return process_map_survey() && fencing_enlist() && split_into(&job.ranks) &&
           split_into(&job.meetings) &&
           (!job.options.spares || job.options.recovery == RECOVERY_GLOBAL ||
            split_into(&job.determinants));
}

bool team_agree(bool succeeded) {
    int all_succeeded = succeeded;
    if (!succeeded)
        team_revoke();
    return ulfm_agree(job.everyone, &all_succeeded) == MPI_SUCCESS && all_succeeded;
}

bool team_regroup(void) {
    release(&job.ranks);
    release(&job.meetings);
    release(&job.determinants);
    // A rank that lacks a communicator could not revoke it, so none is used until all have it.
    bool done = team_agree(split());
    if (done)
        fencing_start();
    return done;
}

bool team_start(void) {
    job.ranks = job.meetings = job.determinants = MPI_COMM_NULL;
    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    PMPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    job.everyone = MPI_COMM_WORLD;
    if (team_tolerates_faults())
        return team_regroup();
    bool done = split();
    if (done)
        fencing_start();
    return done;
}

bool team_needs_repair(void) {
    int dead = 0;
    MPI_Group failed, failed_ranks;
    if (ulfm_is_revoked(job.everyone) || ulfm_get_failed(job.everyone, &failed) != MPI_SUCCESS)
        return true;
    PMPI_Group_intersection(failed, process_map_working(), &failed_ranks);
    PMPI_Group_size(failed_ranks, &dead);
    PMPI_Group_free(&failed_ranks);
    PMPI_Group_free(&failed);
    return dead > 0;
}

bool team_may_have_lost_one(void) {
    return team_tolerates_faults() && team_needs_repair();
}

bool team_blames_failure(int error) {
    int class;
    PMPI_Error_class(error, &class);
    return ulfm_is_failure(class) || (team_tolerates_faults() && team_needs_repair());
}

bool team_take_news(void) {
    team_has_news = false;
    return team_needs_repair();
}

bool team_sleep_until_called(int process, int tag, double nap_seconds) {
    // Open MPI looks at its sockets and events only once in several calls.
    enum { PROBES = 16 };
    while (!team_needs_repair()) {
        int found = false;
        if (PMPI_Iprobe(process, tag, job.everyone, &found, MPI_STATUS_IGNORE) == MPI_SUCCESS &&
            found)
            return true;
        thread_sleep(nap_seconds);
        for (int i = 0; i < PROBES; i++)
            PMPI_Iprobe(0, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
    }
    return false;
}

void team_revoke(void) {
    MPI_Comm comms[] = {job.ranks, job.meetings, job.everyone};
    for (size_t i = 0; i < sizeof comms / sizeof(MPI_Comm); i++)
        if (comms[i] != MPI_COMM_NULL)
            ulfm_revoke(comms[i]);
}

// When a death interrupts the making of a communicator, Open MPI goes on waiting for it: from then
// on only a parent with a number as low can have children. No number is lower than the world's.
bool team_shrink(void) {
    MPI_Comm living;
    if (ulfm_shrink(MPI_COMM_WORLD, &living) != MPI_SUCCESS)
        report_fatal("MPI could not drop the dead processes from the job; start it again");
    release(&job.everyone);
    job.everyone = living;
    PMPI_Comm_set_errhandler(living, MPI_ERRORS_RETURN);
    // A death that became known while the communicator was being made interrupts no collective on
    // it.
    MPI_Group failed;
    int dead;
    ulfm_get_failed(living, &failed);
    PMPI_Group_size(failed, &dead);
    PMPI_Group_free(&failed);
    return !dead;
}

// Both requests are over when this returns, so nothing writes to the buffers later.
bool team_exchange_bytes(const void *out, size_t out_size, int to, void *in, size_t in_size,
                         int from) {
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    bool done = PMPI_Irecv(in, (int)in_size, MPI_BYTE, in_size ? from : MPI_PROC_NULL, 0, job.ranks,
                           &requests[0]) == MPI_SUCCESS &&
                PMPI_Isend(out, (int)out_size, MPI_BYTE, out_size ? to : MPI_PROC_NULL, 0,
                           job.ranks, &requests[1]) == MPI_SUCCESS &&
                PMPI_Waitall(2, requests, (MPI_Status[2]){0}) == MPI_SUCCESS;
    if (!done) {
        team_revoke();
        for (int i = 0; i < 2; i++)
            PMPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
    return done;
}

static size_t chunk_of(size_t size) {
    return size < TEAM_LONGEST_MESSAGE ? size : TEAM_LONGEST_MESSAGE;
}

bool team_exchange(struct reader out, int to, struct buffer *in, int from) {
    size_t coming = 0;
    if (to == MPI_PROC_NULL)
        out.left = 0;
    if (!team_exchange_bytes(&out.left, sizeof out.left, to, &coming, sizeof coming, from))
        return false;
    char *place = coming ? buffer_extend(in, coming) : NULL;
    for (size_t got = 0; out.left || got < coming;) {
        size_t out_size = chunk_of(out.left), in_size = chunk_of(coming - got);
        if (!team_exchange_bytes(reader_take(&out, out_size), out_size, to,
                                 place ? place + got : NULL, in_size, from))
            return false;
        got += in_size;
    }
    return true;
}

bool team_gather(struct reader own, struct buffer *all, int *starts) {
    int size = (int)own.left, *sizes = checked_calloc(2 * (size_t)job.size, sizeof size);
    starts = starts ? starts : sizes + job.size;
    bool is_whole =
        PMPI_Allgather(&size, 1, MPI_INT, sizes, 1, MPI_INT, job.ranks) == MPI_SUCCESS &&
        !team_may_have_lost_one();
    all->size = 0;
    for (int rank = 0; is_whole && rank < job.size; rank++) {
        starts[rank] = (int)all->size;
        buffer_extend(all, (size_t)sizes[rank]);
    }
    is_whole =
        is_whole && (!all->size || (PMPI_Allgatherv(own.at, size, MPI_BYTE, all->data, sizes,
                                                    starts, MPI_BYTE, job.ranks) == MPI_SUCCESS &&
                                    !team_may_have_lost_one()));
    free(sizes);
    return is_whole;
}

bool team_broadcast(struct buffer *bytes, int root) {
    size_t size = bytes->size;
    if (PMPI_Bcast(&size, sizeof size, MPI_BYTE, root, job.ranks) != MPI_SUCCESS)
        return false;
    bytes->size = 0;
    return PMPI_Bcast(buffer_extend(bytes, size), (int)size, MPI_BYTE, root, job.ranks) ==
           MPI_SUCCESS;
}

enum arrival team_await(MPI_Request *request, double seconds) {
    double deadline = context_now() + seconds;
    do {
        int done;
        if (PMPI_Test(request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS)
            return FAILED;
        if (done)
            return ARRIVED;
        // A test of a collective does not report every death that dooms it.
        if (team_tolerates_faults() && team_needs_repair())
            return FAILED;
    } while (context_now() < deadline);
    return LATE;
}

// Some rank may have hours of work left, so this does not spin for long.
bool team_meet_at_leisure(void) {
    static MPI_Request meeting;
    enum arrival arrival =
        PMPI_Ibarrier(job.ranks, &meeting) == MPI_SUCCESS ? team_await(&meeting, 0.1) : FAILED;
    while (arrival == LATE) {
        thread_sleep(0.02);
        arrival = team_await(&meeting, 1e-3);
    }
    return arrival == ARRIVED;
}

double team_patience(void) {
    return patience;
}

void team_lose_patience(void) {
    patience *= 2;
}
