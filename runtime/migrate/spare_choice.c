#include "migrate/spare_choice.h"

#include "base/map.h"
#include "monitor/health.h"
#include "mpi/shared_windows.h"
#include "ulfm/process_map.h"
#include "ulfm/tags.h"
#include "ulfm/team.h"

#include <stdlib.h>

enum fitness { UNFIT, FIT, ABSENT };

struct move_request {
    int wish;
    int has_spare;
    int is_tied; // to its host
};

struct candidate {
    int process;
    int fitness;
    struct part part;
};

struct spare_choice {
    const struct move_request *requests; // by rank
    struct part *parts;
    struct buffer candidates;
    struct map hosts_to_leave;
};

static bool is_to_be_left(const struct spare_choice *spare_choice, int process) {
    return map_find(&spare_choice->hosts_to_leave, process_map_host_of(process) | 1);
}

// They nap, so all are called before any answer is awaited. A successor may be in its set-up for
// long, and is not called.
static void call_spares(struct spare_choice *spare_choice) {
    for (int process = 0; process < process_map_processes(); process++)
        if (process_map_rank_of(process) == NO_RANK && !process_map_is_taken(process) &&
            PMPI_Send(NULL, 0, MPI_BYTE, process, TAG_CALL, team.everyone) == MPI_SUCCESS)
            BUFFER_PUSH(&spare_choice->candidates, struct candidate, process, ABSENT,
                        {.other = NO_PROCESS, .is_shunned = is_to_be_left(spare_choice, process)});
    BUFFER_EACH(&spare_choice->candidates, struct candidate, candidate)
        if (PMPI_Recv(&candidate->fitness, 1, MPI_INT, candidate->process, TAG_HEALTH,
                      team.everyone, &(MPI_Status){0}) != MPI_SUCCESS)
            candidate->fitness = ABSENT;
}

// One on another host, if there is any.
static struct candidate *choose_spare(struct spare_choice *spare_choice, int process,
                                      bool is_tied) {
    struct candidate *found = NULL;
    BUFFER_EACH(&spare_choice->candidates, struct candidate, candidate) {
        if (candidate->fitness != FIT || candidate->part.is_shunned ||
            candidate->part.other != NO_PROCESS)
            continue;
        bool is_elsewhere = process_map_host_of(candidate->process) != process_map_host_of(process);
        if (is_elsewhere && !is_tied)
            return candidate;
        found = found || is_elsewhere ? found : candidate;
    }
    return found;
}

static void assign_spares(struct spare_choice *spare_choice) {
    int moving = 0, staying = 0;
    for (int rank = 0; rank < job.size; rank++) {
        struct move_request request = spare_choice->requests[rank];
        struct part *part = &spare_choice->parts[rank];
        int process = process_map_process_of(rank);
        *part = (struct part){rank, NO_PROCESS, .is_shunned = is_to_be_left(spare_choice, process)};
        part->should_move = request.wish != WISH_NONE || part->is_shunned;
        struct candidate *spare = part->should_move && !request.has_spare
                                      ? choose_spare(spare_choice, process, request.is_tied)
                                      : NULL;
        if (spare) {
            part->other = spare->process;
            spare->part =
                (struct part){rank, process, .was_slow = request.wish == WISH_MOVE_FOR_SPEED};
            process_map_take(spare->process);
        }
        moving += part->should_move && (spare || request.has_spare);
        staying += part->should_move && !spare && !request.has_spare;
    }
    for (int rank = 0; rank < job.size; rank++) {
        spare_choice->parts[rank].moving = moving;
        spare_choice->parts[rank].staying = staying;
    }
}

static void decide(struct spare_choice *spare_choice, uint64_t host) {
    if (host)
        map_insert(&spare_choice->hosts_to_leave, host | 1, NULL);
    for (int rank = 0; rank < job.size; rank++)
        if (spare_choice->requests[rank].wish == WISH_LEAVE_HOST)
            map_insert(&spare_choice->hosts_to_leave,
                       process_map_host_of(process_map_process_of(rank)) | 1, NULL);
    call_spares(spare_choice);
    assign_spares(spare_choice);
    BUFFER_EACH(&spare_choice->candidates, struct candidate, candidate)
        if (candidate->fitness != ABSENT)
            PMPI_Send(&candidate->part, sizeof candidate->part, MPI_BYTE, candidate->process,
                      TAG_PART, team.everyone);
}

bool spare_choice_make(enum wish wish, bool has_spare, uint64_t host, struct part *part) {
    size_t count = job.rank == 0 ? (size_t)job.size : 0;
    struct move_request own = {(int)wish, has_spare, shared_windows_tie_rank()},
                        *requests = checked_calloc(count, sizeof own);
    struct spare_choice spare_choice = {
        requests, checked_calloc(count, sizeof *part), {0}, MAP_OF(bool)};
    bool done = PMPI_Gather(&own, sizeof own, MPI_BYTE, requests, sizeof own, MPI_BYTE, 0,
                            team.ranks) == MPI_SUCCESS;
    if (done && job.rank == 0)
        decide(&spare_choice, host);
    done = done && PMPI_Scatter(spare_choice.parts, sizeof *part, MPI_BYTE, part, sizeof *part,
                                MPI_BYTE, 0, team.ranks) == MPI_SUCCESS;
    free(requests);
    free(spare_choice.parts);
    buffer_release(&spare_choice.candidates);
    map_release(&spare_choice.hosts_to_leave);
    return done;
}

bool spare_choice_answer(struct part *part) {
    int chooser = process_map_process_of(0), fitness = health_is_bad() ? UNFIT : FIT;
    MPI_Status status;
    if (PMPI_Recv(NULL, 0, MPI_BYTE, chooser, TAG_CALL, team.everyone, &status) != MPI_SUCCESS ||
        PMPI_Send(&fitness, 1, MPI_INT, chooser, TAG_HEALTH, team.everyone) != MPI_SUCCESS ||
        PMPI_Recv(part, sizeof *part, MPI_BYTE, chooser, TAG_PART, team.everyone, &status) !=
            MPI_SUCCESS)
        return false;
    if (part->is_shunned)
        health_shun();
    return part->other != NO_PROCESS;
}
