// The loops of all ranks, as their profiles have them, in the order in which they deserve a
// directive.
#ifndef RESIL_SUGGEST_PROFILES_H
#define RESIL_SUGGEST_PROFILES_H

#include "base/buffer.h"

#include <stdint.h>

struct measured_loop {
    char *file, *function;
    uint64_t line;
    uint64_t entries, state_bytes;               // the most of any rank
    uint64_t fewest_iterations, most_iterations; // the fewest is 0 if a rank has not come to it
    double share, iteration_seconds;             // the means over the ranks
    bool is_in_step, communicates;
};

struct profiles {
    struct buffer loops;
    double seconds;
    bool has_finished;
};

bool profiles_are_written(const char *directory, int ranks);
struct profiles profiles_read(const char *directory, int ranks);
void profiles_free(struct profiles *profiles);

#endif
