// Where each process of team.everyone runs, and which rank it has.
#ifndef RESIL_ULFM_PROCESS_MAP_H
#define RESIL_ULFM_PROCESS_MAP_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

struct nodes {
    int count;         // of those that have ranks
    int own;           // they are numbered in the order of their lowest ranks
    int ranks_here;    // on this node
    int index_here;    // of this rank among those
    uint64_t *of_rank; // equal for two ranks on one node
};

extern struct nodes nodes;

// All processes tell each other. Returns false if one has died.
bool process_map_survey(bool is_taken);

int process_map_processes(void);
uint64_t process_map_host_of(int process);
int process_map_rank_of(int process);
int process_map_launch_number(int process);
int process_map_process_of(int rank);
// The ranks as processes, which a spare has no communicator for.
MPI_Group process_map_working(void);

// Whether every spare has its modules and its stack where this process has them.
bool process_map_spares_lie_alike(void);

// A spare that has been given to a rank that is moving. Between surveys only rank 0 knows.
bool process_map_is_taken(int process);
void process_map_take(int process);

bool process_map_shares_node_with(int rank);

#endif
