// Where each process of job.everyone runs, which rank it has, and so who holds whose checkpoints.
#ifndef RESIL_RECOVER_SEATING_H
#define RESIL_RECOVER_SEATING_H

#include "recover/job.h"

// All processes tell each other. Sets the neighbours and the next parity groups. Returns false if
// one has died.
bool seating_survey(void);
// Once all have agreed: puts the ward and the groups in force.
void seating_adopt(void);

int seating_processes(void);
uint64_t seating_host_of(int process);
int seating_rank_of(int process);
int seating_launch_number(int process);
int seating_process_of(int rank);
// The ranks as processes, which a spare has no communicator for.
MPI_Group seating_working(void);

// Whether every spare has its modules and its stack where this process has them.
bool seating_spares_lie_alike(void);

// A spare that has been given to a rank that is moving. Between surveys only rank 0 knows.
bool seating_is_taken(int process);
void seating_take(int process);

bool seating_shares_node_with(int rank);
bool seating_leads_node(void);
// Whether one of several nodes has more members of a parity group than can be rebuilt.
bool seating_risks_a_group(void);

#endif
