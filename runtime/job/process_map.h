// Where each process of job.everyone runs, which rank it has, and so who holds whose checkpoints.
#ifndef RESIL_JOB_PROCESS_MAP_H
#define RESIL_JOB_PROCESS_MAP_H

#include "job/job.h"

// All processes tell each other. Sets the neighbours and the next parity groups. Returns false if
// one has died.
bool process_map_survey(void);
// Once all have agreed: puts the held rank and the groups in force.
void process_map_adopt(void);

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
bool process_map_leads_node(void);
// Whether one of several nodes has more members of a parity group than can be rebuilt.
bool process_map_risks_a_group(void);

#endif
