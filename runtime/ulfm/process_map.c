#include "ulfm/process_map.h"

#include "base/context.h"
#include "base/map.h"
#include "job/job.h"
#include "job/roster.h"
#include "state/layout.h"
#include "ulfm/team.h"

#include <stdlib.h>

struct nodes nodes;

struct process_place {
    uint64_t host; // a hash of its name
    uint64_t node;
    uint64_t layout;
    int32_t rank;
    uint32_t launch_number : 31;
    uint32_t is_taken : 1;
};

static struct buffer everyone;
static struct buffer members; // by rank: its process
static MPI_Group working = MPI_GROUP_EMPTY;

static struct process_place *place_of(int process) {
    return BUFFER_AT(&everyone, struct process_place, process);
}

static void note_working(void) {
    members.size = 0;
    int *processes = buffer_extend(&members, (size_t)job.size * sizeof *processes);
    for (int process = 0; process < process_map_processes(); process++)
        if (process_map_rank_of(process) != NO_RANK)
            processes[process_map_rank_of(process)] = process;
    MPI_Group all;
    PMPI_Comm_group(team.everyone, &all);
    if (working != MPI_GROUP_EMPTY)
        PMPI_Group_free(&working);
    PMPI_Group_incl(all, job.size, processes, &working);
    PMPI_Group_free(&all);
}

static void number_nodes(uint64_t own) {
    free(nodes.of_rank);
    nodes = (struct nodes){.of_rank = checked_calloc((size_t)job.size, sizeof *nodes.of_rank)};
    struct map numbers = MAP_OF(bool);
    for (int rank = 0; rank < job.size; rank++) {
        uint64_t node = nodes.of_rank[rank] = place_of(process_map_process_of(rank))->node;
        bool is_new;
        map_insert(&numbers, node, &is_new);
        if (is_new && node == own)
            nodes.own = nodes.count;
        nodes.count += is_new;
        nodes.ranks_here += node == own;
        nodes.index_here += node == own && rank < job.rank;
    }
    map_release(&numbers);
}

bool process_map_survey(bool is_taken) {
    int processes;
    PMPI_Comm_size(team.everyone, &processes);
    struct process_place own = {hash_text(roster_host()),
                                context_node() | 1,
                                layout_digest(),
                                job.rank,
                                (uint32_t)roster_process(),
                                is_taken};
    struct buffer all = {0};
    bool found = PMPI_Allgather(&own, sizeof own, MPI_BYTE,
                                buffer_extend(&all, (size_t)processes * sizeof own), sizeof own,
                                MPI_BYTE, team.everyone) == MPI_SUCCESS;
    if (found) {
        buffer_swap(&everyone, &all);
        note_working();
        number_nodes(own.node);
    }
    buffer_release(&all);
    return found;
}

int process_map_processes(void) {
    return (int)BUFFER_COUNT(&everyone, struct process_place);
}

uint64_t process_map_host_of(int process) {
    return place_of(process)->host;
}

int process_map_rank_of(int process) {
    return place_of(process)->rank;
}

int process_map_launch_number(int process) {
    return place_of(process)->launch_number;
}

int process_map_process_of(int rank) {
    return *BUFFER_AT(&members, int, rank);
}

MPI_Group process_map_working(void) {
    return working;
}

bool process_map_spares_lie_alike(void) {
    uint64_t layout = layout_digest();
    BUFFER_EACH(&everyone, const struct process_place, process)
        if (process->rank == NO_RANK && process->layout != layout)
            return false;
    return true;
}

bool process_map_is_taken(int process) {
    return place_of(process)->is_taken;
}

void process_map_take(int process) {
    place_of(process)->is_taken = true;
}

bool process_map_shares_node_with(int rank) {
    return nodes.of_rank[rank] == nodes.of_rank[job.rank];
}
