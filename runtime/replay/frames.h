// The calls that lead from main to a loop, and their variables.
#ifndef RESIL_REPLAY_FRAMES_H
#define RESIL_REPLAY_FRAMES_H

#include "base/report.h"
#include "state/location.h"

struct path {
    // Equal for two entries in one process if restoring the variables turns one into the other.
    uint64_t key;
    // The sites and their variables, which are the same in every process.
    uint64_t signature;
    const struct resil_site *site;
    int threads; // of the team that runs the loop; 0 outside parallel regions
    // Why this entry may be unlike any other.
    const struct resil_site *unclear;
};

static inline const struct resil_site *frames_site_of(const struct resil_loop *loop) {
    return &loop->unit->sites[loop->site];
}

struct resil_frame *frames_innermost(void);
// Fills `roots`, outermost frame first.
void frames_collect_roots(const struct resil_loop *loop, const struct resil_place *places,
                          struct buffer *roots);
// These append those of the loop's callers, and of its own function.
void frames_add_callers_roots(const struct resil_loop *loop, struct buffer *roots);
void frames_add_own_roots(const struct resil_loop *loop, const struct resil_place *places,
                          struct buffer *roots);
// Appends the scratch that the passes have proven. Another build may prove other scratch, so these
// roots must come last, and be no part of a path.
void frames_add_scratch(const struct resil_loop *loop, const struct resil_place *places,
                        struct buffer *roots);
struct path frames_describe_path(const struct resil_loop *loop, const struct buffer *roots);
// Names a site on the way that no checkpoint may lie below.
bool frames_check(const struct resil_loop *loop, struct problem *problem);
// Makes the callers take their variables back from the copies.
void frames_mark_restored(const struct resil_loop *loop);

#endif
