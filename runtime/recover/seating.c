#include "recover/seating.h"

#include "base/map.h"
#include "control/roster.h"
#include "move/understudy.h"
#include "state/layout.h"

struct whereabouts {
    uint64_t host;
    uint64_t layout;
    int32_t rank;
    uint32_t launch_number : 31;
    uint32_t is_taken : 1;
};

static struct buffer everyone;
static struct buffer members, hosts; // by rank: its process, and its host
// The hosts by which partners are chosen. They may be older, as long as that costs no safety,
// since every new partner needs a whole image.
static struct buffer seats, next_seats;
static MPI_Group working = MPI_GROUP_EMPTY;

static struct whereabouts *whereabouts_of(int process) {
    return BUFFER_AT(&everyone, struct whereabouts, process);
}

static uint64_t *hosts_in(const struct buffer *table) {
    return BUFFER_AT(table, uint64_t, 0);
}

static void note_working(void) {
    members.size = hosts.size = 0;
    int *processes = buffer_extend(&members, (size_t)job.size * sizeof *processes);
    buffer_extend(&hosts, (size_t)job.size * sizeof(uint64_t));
    for (int process = 0; process < seating_processes(); process++)
        if (seating_rank_of(process) != NO_RANK) {
            processes[seating_rank_of(process)] = process;
            hosts_in(&hosts)[seating_rank_of(process)] = seating_host_of(process);
        }
    MPI_Group all;
    PMPI_Comm_group(job.everyone, &all);
    if (working != MPI_GROUP_EMPTY)
        PMPI_Group_free(&working);
    PMPI_Group_incl(all, job.size, processes, &working);
    PMPI_Group_free(&all);
}

static void choose_neighbours(void) {
    bool keeps =
        seats.size && partners_on_one_node(hosts_in(&seats), hosts_in(&hosts), job.size) <=
                          partners_on_one_node(hosts_in(&hosts), hosts_in(&hosts), job.size);
    next_seats.size = 0;
    buffer_append(&next_seats, keeps ? seats.data : hosts.data, hosts.size);
    if (job.rank != NO_RANK)
        job.neighbours = partners_of(job.rank, hosts_in(&next_seats), job.size);
    if (job.options.parity && job.options.spares)
        groups_form(&job.next_groups, hosts_in(&hosts), job.size,
                    (struct code){job.options.parity, job.options.parity_losses});
}

bool seating_survey(void) {
    int processes;
    PMPI_Comm_size(job.everyone, &processes);
    struct whereabouts own = {hash_text(roster_host()), layout_digest(), job.rank,
                              (uint32_t)roster_process(), understudy_is_this() || job.is_retired};
    struct buffer all = {0};
    bool found = PMPI_Allgather(&own, sizeof own, MPI_BYTE,
                                buffer_extend(&all, (size_t)processes * sizeof own), sizeof own,
                                MPI_BYTE, job.everyone) == MPI_SUCCESS;
    if (found) {
        buffer_swap(&everyone, &all);
        note_working();
        choose_neighbours();
    }
    buffer_release(&all);
    return found;
}

void seating_adopt(void) {
    struct parity_groups old = job.groups;
    job.groups = job.next_groups;
    job.next_groups = old;
    buffer_swap(&seats, &next_seats);
    buffer_release(&next_seats);
    if (job.rank == NO_RANK)
        return;
    job.held_rank = job.neighbours.ward;
    if (job.groups.count)
        job.group = groups_of(&job.groups, job.rank);
}

int seating_processes(void) {
    return (int)BUFFER_COUNT(&everyone, struct whereabouts);
}

uint64_t seating_host_of(int process) {
    return whereabouts_of(process)->host;
}

int seating_rank_of(int process) {
    return whereabouts_of(process)->rank;
}

int seating_launch_number(int process) {
    return whereabouts_of(process)->launch_number;
}

int seating_process_of(int rank) {
    return *BUFFER_AT(&members, int, rank);
}

MPI_Group seating_working(void) {
    return working;
}

bool seating_spares_lie_alike(void) {
    uint64_t layout = layout_digest();
    BUFFER_EACH(&everyone, const struct whereabouts, process)
        if (process->rank == NO_RANK && process->layout != layout)
            return false;
    return true;
}

bool seating_is_taken(int process) {
    return whereabouts_of(process)->is_taken;
}

void seating_take(int process) {
    whereabouts_of(process)->is_taken = true;
}

bool seating_shares_node_with(int rank) {
    return hosts_in(&hosts)[rank] == hosts_in(&hosts)[job.rank];
}

bool seating_leads_node(void) {
    for (int rank = 0; rank < job.rank; rank++)
        if (seating_shares_node_with(rank))
            return false;
    return true;
}

bool seating_risks_a_group(void) {
    for (int rank = 0; job.groups.count && rank < job.size; rank++)
        if (!seating_shares_node_with(rank))
            return !groups_outlive_a_node(&job.groups, hosts_in(&hosts));
    return false;
}
