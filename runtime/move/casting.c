#include "move/casting.h"

#include "base/map.h"
#include "health/health.h"
#include "move/tags.h"
#include "recover/seating.h"

#include <stdlib.h>

enum fitness { UNFIT, FIT, ABSENT };

struct plea {
    int wish;
    int has_spare;
};

struct candidate {
    int process;
    int fitness;
    struct part part;
};

struct casting {
    const struct plea *pleas; // by rank
    struct part *parts;
    struct buffer candidates;
    struct map hosts_to_leave;
};

static bool is_to_be_left(const struct casting *casting, int process) {
    return map_find(&casting->hosts_to_leave, seating_host_of(process) | 1);
}

// They nap, so all are called before any answer is awaited. An understudy may be in its set-up for
// long, and is not called.
static void call_spares(struct casting *casting) {
    for (int process = 0; process < seating_processes(); process++)
        if (seating_rank_of(process) == NO_RANK && !seating_is_taken(process) &&
            PMPI_Send(NULL, 0, MPI_BYTE, process, TAG_CALL, job.everyone) == MPI_SUCCESS)
            BUFFER_PUSH(&casting->candidates, struct candidate, process, ABSENT,
                        {.other = NO_PROCESS, .is_shunned = is_to_be_left(casting, process)});
    BUFFER_EACH(&casting->candidates, struct candidate, candidate)
        if (PMPI_Recv(&candidate->fitness, 1, MPI_INT, candidate->process, TAG_HEALTH, job.everyone,
                      &(MPI_Status){0}) != MPI_SUCCESS)
            candidate->fitness = ABSENT;
}

// One on another host, if there is any.
static struct candidate *choose_spare(struct casting *casting, int process) {
    struct candidate *found = NULL;
    BUFFER_EACH(&casting->candidates, struct candidate, candidate) {
        if (candidate->fitness != FIT || candidate->part.is_shunned ||
            candidate->part.other != NO_PROCESS)
            continue;
        if (seating_host_of(candidate->process) != seating_host_of(process))
            return candidate;
        found = found ? found : candidate;
    }
    return found;
}

static void cast(struct casting *casting) {
    int moving = 0, staying = 0;
    for (int rank = 0; rank < job.size; rank++) {
        struct plea plea = casting->pleas[rank];
        struct part *part = &casting->parts[rank];
        int process = seating_process_of(rank);
        *part = (struct part){rank, NO_PROCESS, .is_shunned = is_to_be_left(casting, process)};
        part->should_move = plea.wish != WISH_NONE || part->is_shunned;
        struct candidate *spare =
            part->should_move && !plea.has_spare ? choose_spare(casting, process) : NULL;
        if (spare) {
            part->other = spare->process;
            spare->part =
                (struct part){rank, process, .was_slow = plea.wish == WISH_MOVE_FOR_SPEED};
            seating_take(spare->process);
        }
        moving += part->should_move && (spare || plea.has_spare);
        staying += part->should_move && !spare && !plea.has_spare;
    }
    for (int rank = 0; rank < job.size; rank++) {
        casting->parts[rank].moving = moving;
        casting->parts[rank].staying = staying;
    }
}

static void decide(struct casting *casting, uint64_t host) {
    if (host)
        map_insert(&casting->hosts_to_leave, host | 1, NULL);
    for (int rank = 0; rank < job.size; rank++)
        if (casting->pleas[rank].wish == WISH_LEAVE_HOST)
            map_insert(&casting->hosts_to_leave, seating_host_of(seating_process_of(rank)) | 1,
                       NULL);
    call_spares(casting);
    cast(casting);
    BUFFER_EACH(&casting->candidates, struct candidate, candidate)
        if (candidate->fitness != ABSENT)
            PMPI_Send(&candidate->part, sizeof candidate->part, MPI_BYTE, candidate->process,
                      TAG_PART, job.everyone);
}

bool casting_hold(enum wish wish, bool has_spare, uint64_t host, struct part *part) {
    size_t count = job.rank == 0 ? (size_t)job.size : 0;
    struct plea own = {(int)wish, has_spare}, *pleas = checked_calloc(count, sizeof own);
    struct casting casting = {pleas, checked_calloc(count, sizeof *part), {0}, MAP_OF(bool)};
    bool done = PMPI_Gather(&own, sizeof own, MPI_BYTE, pleas, sizeof own, MPI_BYTE, 0,
                            job.ranks) == MPI_SUCCESS;
    if (done && job.rank == 0)
        decide(&casting, host);
    done = done && PMPI_Scatter(casting.parts, sizeof *part, MPI_BYTE, part, sizeof *part, MPI_BYTE,
                                0, job.ranks) == MPI_SUCCESS;
    free(pleas);
    free(casting.parts);
    buffer_release(&casting.candidates);
    map_release(&casting.hosts_to_leave);
    return done;
}

bool casting_attend(struct part *part) {
    int director = seating_process_of(0), fitness = health_is_bad() ? UNFIT : FIT;
    MPI_Status status;
    if (PMPI_Recv(NULL, 0, MPI_BYTE, director, TAG_CALL, job.everyone, &status) != MPI_SUCCESS ||
        PMPI_Send(&fitness, 1, MPI_INT, director, TAG_HEALTH, job.everyone) != MPI_SUCCESS ||
        PMPI_Recv(part, sizeof *part, MPI_BYTE, director, TAG_PART, job.everyone, &status) !=
            MPI_SUCCESS)
        return false;
    if (part->is_shunned)
        health_shun();
    return part->other != NO_PROCESS;
}
