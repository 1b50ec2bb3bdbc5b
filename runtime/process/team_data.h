// The thread data of the main thread and of its OpenMP team.
#ifndef RESIL_PROCESS_TEAM_DATA_H
#define RESIL_PROCESS_TEAM_DATA_H

#include <stdbool.h>

enum { TEAM_LIMIT = 4096 };

// The handle of the OpenMP library, or null while there is none.
void *team_data_openmp(void);
// Counts the threads that the OpenMP library has started for the main thread, and that still run.
void team_data_count_threads(int change);
// Runs `body` on every such thread, and on at least `least` with the main one. A smaller team than
// the last would end threads, and their variables with them.
void team_data_visit(void (*body)(void *), void *argument, int least);

// In a loop that the team runs, each thread calls these around the work at a head.
void team_data_hand_in(int number);
void team_data_take_back(void);

// During that work, the size of the team; else 0.
extern int team_data_at_head;

#endif
