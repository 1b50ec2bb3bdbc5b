#include "job/process_map.h"

#include "base/map.h"
#include "migrate/successor.h"
#include "monitor/roster.h"
#include "state/layout.h"

struct process_place {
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
static struct buffer partner_hosts, next_partner_hosts;
static MPI_Group working = MPI_GROUP_EMPTY;

static struct process_place *place_of(int process) {
    return BUFFER_AT(&everyone, struct process_place, process);
}

static uint64_t *hosts_in(const struct buffer *table) {
    return BUFFER_AT(table, uint64_t, 0);
}

static void note_working(void) {
    members.size = hosts.size = 0;
    int *processes = buffer_extend(&members, (size_t)job.size * sizeof *processes);
    buffer_extend(&hosts, (size_t)job.size * sizeof(uint64_t));
    for (int process = 0; process < process_map_processes(); process++)
        if (process_map_rank_of(process) != NO_RANK) {
            processes[process_map_rank_of(process)] = process;
            hosts_in(&hosts)[process_map_rank_of(process)] = process_map_host_of(process);
        }
    MPI_Group all;
    PMPI_Comm_group(job.everyone, &all);
    if (working != MPI_GROUP_EMPTY)
        PMPI_Group_free(&working);
    PMPI_Group_incl(all, job.size, processes, &working);
    PMPI_Group_free(&all);
}

static void choose_neighbours(void) {
    bool keeps = partner_hosts.size &&
                 partners_on_one_node(hosts_in(&partner_hosts), hosts_in(&hosts), job.size) <=
                     partners_on_one_node(hosts_in(&hosts), hosts_in(&hosts), job.size);
    next_partner_hosts.size = 0;
    buffer_append(&next_partner_hosts, keeps ? partner_hosts.data : hosts.data, hosts.size);
    if (job.rank != NO_RANK)
        job.neighbours = partners_of(job.rank, hosts_in(&next_partner_hosts), job.size);
    if (job.options.parity && job.options.spares)
        groups_form(&job.next_groups, hosts_in(&hosts), job.size,
                    (struct code){job.options.parity, job.options.parity_losses});
}

bool process_map_survey(void) {
    int processes;
    PMPI_Comm_size(job.everyone, &processes);
    struct process_place own = {hash_text(roster_host()), layout_digest(), job.rank,
                                (uint32_t)roster_process(), successor_is_this() || job.is_retired};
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

void process_map_adopt(void) {
    struct parity_groups old = job.groups;
    job.groups = job.next_groups;
    job.next_groups = old;
    buffer_swap(&partner_hosts, &next_partner_hosts);
    buffer_release(&next_partner_hosts);
    if (job.rank == NO_RANK)
        return;
    job.held_rank = job.neighbours.held_rank;
    if (job.groups.count)
        job.group = groups_of(&job.groups, job.rank);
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
    return hosts_in(&hosts)[rank] == hosts_in(&hosts)[job.rank];
}

bool process_map_leads_node(void) {
    for (int rank = 0; rank < job.rank; rank++)
        if (process_map_shares_node_with(rank))
            return false;
    return true;
}

bool process_map_risks_a_group(void) {
    for (int rank = 0; job.groups.count && rank < job.size; rank++)
        if (!process_map_shares_node_with(rank))
            return !groups_outlive_a_node(&job.groups, hosts_in(&hosts));
    return false;
}
