#include "ulfm/team.h"

#include "base/context.h"
#include "base/report.h"
#include "base/spill.h"
#include "base/thread.h"
#include "ulfm/process_map.h"
#include "ulfm/ulfm.h"

#include <limits.h>
#include <stdlib.h>

struct team team;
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
    if (PMPI_Comm_split(team.everyone, job.rank == NO_RANK ? MPI_UNDEFINED : 0, job.rank, comm) ==
        MPI_SUCCESS)
        return true;
    *comm = MPI_COMM_NULL;
    return false;
}

bool team_agree(bool succeeded) {
    int all_succeeded = succeeded;
    if (!succeeded)
        team_revoke();
    return ulfm_agree(team.everyone, &all_succeeded) == MPI_SUCCESS && all_succeeded;
}

void team_start(void) {
    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    PMPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    team = (struct team){MPI_COMM_WORLD, MPI_COMM_NULL, MPI_COMM_NULL, MPI_COMM_NULL};
}

void team_release(void) {
    release(&team.ranks);
    release(&team.meetings);
    release(&team.determinants);
}

bool team_split(void) {
    return split_into(&team.ranks) && split_into(&team.meetings) &&
           (!settings.spares || settings.recovery == RECOVERY_GLOBAL ||
            split_into(&team.determinants));
}

bool team_needs_repair(void) {
    int dead = 0;
    MPI_Group failed, failed_ranks;
    if (ulfm_is_revoked(team.everyone) || ulfm_get_failed(team.everyone, &failed) != MPI_SUCCESS)
        return true;
    PMPI_Group_intersection(failed, process_map_working(), &failed_ranks);
    PMPI_Group_size(failed_ranks, &dead);
    PMPI_Group_free(&failed_ranks);
    PMPI_Group_free(&failed);
    return dead > 0;
}

// After a collective, which may have reported success although a death has cut it short.
static bool team_may_have_lost_one(void) {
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

// Open MPI looks at its sockets and events only once in several calls.
void team_progress(void) {
    enum { PROBES = 16 };
    for (int i = 0, found; i < PROBES; i++)
        PMPI_Iprobe(0, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
}

bool team_sleep_until_called(int process, int tag, double nap_seconds) {
    while (!team_needs_repair()) {
        int found = false;
        if (PMPI_Iprobe(process, tag, team.everyone, &found, MPI_STATUS_IGNORE) == MPI_SUCCESS &&
            found)
            return true;
        thread_sleep(nap_seconds);
        team_progress();
    }
    return false;
}

void team_revoke(void) {
    MPI_Comm comms[] = {team.ranks, team.meetings, team.everyone};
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
    release(&team.everyone);
    team.everyone = living;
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

static void post(struct posted *posted, char *bytes, size_t size, struct endpoint peer,
                 bool sends) {
    enum { LONGEST_MESSAGE = 1 << 30 };
    for (size_t done = 0; !posted->has_failed && done < size; done += LONGEST_MESSAGE) {
        int count = size - done < LONGEST_MESSAGE ? (int)(size - done) : LONGEST_MESSAGE;
        MPI_Request request = MPI_REQUEST_NULL;
        int error = sends ? PMPI_Isend(bytes + done, count, MPI_BYTE, peer.rank, peer.tag,
                                       peer.comm, &request)
                          : PMPI_Irecv(bytes + done, count, MPI_BYTE, peer.rank, peer.tag,
                                       peer.comm, &request);
        posted->has_failed = error != MPI_SUCCESS;
        BUFFER_PUSH(&posted->requests, MPI_Request, request);
    }
}

void team_post_send(struct posted *posted, const void *bytes, size_t size, struct endpoint to) {
    post(posted, (char *)bytes, size, to, true);
}

void team_post_receive(struct posted *posted, void *place, size_t size, struct endpoint from) {
    post(posted, place, size, from, false);
}

bool team_complete(struct posted *posted) {
    BUFFER_EACH(&posted->requests, MPI_Request, request)
        posted->has_failed |= PMPI_Wait(request, &(MPI_Status){0}) != MPI_SUCCESS;
    buffer_release(&posted->requests);
    return !posted->has_failed;
}

static bool exchange(const void *out, size_t out_size, int to, void *in, size_t in_size, int from) {
    struct posted posted = {0};
    team_post_receive(&posted, in, in_size, (struct endpoint){team.ranks, from, 0});
    team_post_send(&posted, out, out_size, (struct endpoint){team.ranks, to, 0});
    // When one peer has died, the other may never answer unless it is interrupted.
    size_t count = BUFFER_COUNT(&posted.requests, MPI_Request);
    MPI_Status *statuses = checked_calloc(count, sizeof *statuses);
    posted.has_failed =
        posted.has_failed ||
        PMPI_Waitall((int)count, (MPI_Request *)posted.requests.data, statuses) != MPI_SUCCESS;
    if (posted.has_failed)
        team_revoke();
    free(statuses);
    return team_complete(&posted);
}

// A network card cannot write to a file's pages, so what is on disk goes through memory.
bool team_exchange_bytes(const void *out, size_t out_size, int to, void *in, size_t in_size,
                         int from) {
    char *sent = spill_is_on_disk(out) ? checked_calloc(SPILL_STEP, 1) : NULL;
    char *received = spill_is_on_disk(in) ? checked_calloc(SPILL_STEP, 1) : NULL;
    bool is_done = true;
    while (is_done && (out_size || in_size)) {
        size_t going = out_size < SPILL_STEP ? out_size : SPILL_STEP;
        size_t coming = in_size < SPILL_STEP ? in_size : SPILL_STEP;
        spill_copy(sent, out, sent ? going : 0);
        is_done = exchange(sent ? sent : out, going, to, received ? received : in, coming, from);
        spill_copy(in, received, received ? coming : 0);
        out = (const void *)((uintptr_t)out + going), out_size -= going;
        in = (void *)((uintptr_t)in + coming), in_size -= coming;
    }
    free(received);
    free(sent);
    return is_done;
}

bool team_exchange(struct reader out, int to, struct buffer *in, int from) {
    size_t coming = 0;
    return team_exchange_bytes(&out.left, sizeof out.left, to, &coming, sizeof coming, from) &&
           team_exchange_bytes(out.at, out.left, to, coming ? buffer_extend(in, coming) : NULL,
                               coming, from);
}

bool team_elect(int claim, int *elected) {
    int best[2] = {claim == NO_CLAIM ? INT_MAX : claim, job.rank};
    if (PMPI_Allreduce(MPI_IN_PLACE, best, 1, MPI_2INT, MPI_MINLOC, team.ranks) != MPI_SUCCESS ||
        team_may_have_lost_one())
        return false;
    *elected = best[0] == INT_MAX ? NO_RANK : best[1];
    return true;
}

bool team_gather(struct reader own, struct buffer *all, int *starts) {
    int size = (int)own.left, *sizes = checked_calloc(2 * (size_t)job.size, sizeof size);
    starts = starts ? starts : sizes + job.size;
    bool is_whole =
        PMPI_Allgather(&size, 1, MPI_INT, sizes, 1, MPI_INT, team.ranks) == MPI_SUCCESS &&
        !team_may_have_lost_one();
    all->size = 0;
    for (int rank = 0; is_whole && rank < job.size; rank++) {
        starts[rank] = (int)all->size;
        buffer_extend(all, (size_t)sizes[rank]);
    }
    is_whole =
        is_whole && (!all->size || (PMPI_Allgatherv(own.at, size, MPI_BYTE, all->data, sizes,
                                                    starts, MPI_BYTE, team.ranks) == MPI_SUCCESS &&
                                    !team_may_have_lost_one()));
    free(sizes);
    return is_whole;
}

bool team_broadcast(struct buffer *bytes, int root) {
    size_t size = bytes->size;
    if (PMPI_Bcast(&size, sizeof size, MPI_BYTE, root, team.ranks) != MPI_SUCCESS)
        return false;
    bytes->size = 0;
    return PMPI_Bcast(buffer_extend(bytes, size), (int)size, MPI_BYTE, root, team.ranks) ==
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
        PMPI_Ibarrier(team.ranks, &meeting) == MPI_SUCCESS ? team_await(&meeting, 0.1) : FAILED;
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
