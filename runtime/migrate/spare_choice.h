// Finds a healthy spare for each rank that is to move. Rank 0 asks the spares, and decides.
#ifndef RESIL_MIGRATE_SPARE_CHOICE_H
#define RESIL_MIGRATE_SPARE_CHOICE_H

#include <stdbool.h>
#include <stdint.h>

enum wish { WISH_NONE, WISH_MOVE, WISH_MOVE_FOR_SPEED, WISH_LEAVE_HOST };

enum { NO_PROCESS = -1 };

// What a rank and its spare are told. Processes are numbers in team.everyone.
struct part {
    int rank;
    int other;      // the process on the other side, or NO_PROCESS
    int is_shunned; // its host is being left
    int was_slow;
    int should_move;
    int moving, staying; // ranks in the whole job that should move, with a spare and without
};

// On all ranks. `host` is one more to leave, or 0. `has_spare` is for a rank that is moving
// already. Returns false if a process has died.
bool spare_choice_make(enum wish wish, bool has_spare, uint64_t host, struct part *part);

// On a spare that has a message from rank 0. Returns false unless it is given a rank.
bool spare_choice_answer(struct part *part);

#endif
