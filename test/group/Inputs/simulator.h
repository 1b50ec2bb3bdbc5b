// Many members of the real protocol core on a simulated network and clock. A seed fixes a run.
// Times are in periods, and a member's id is its index.
#ifndef SIMULATOR_H
#define SIMULATOR_H

#include "core/swim.h"

enum { CHANGES = RESIL_GROUP_HELD_DEAD + 1 };

struct node {
    struct world *world;
    struct swim *swim; // null if it is dead or not yet born
    struct roster roster;
    uint16_t port;
    int side;            // messages pass only within a side
    bool is_deaf;        // it can only send
    double frozen_until; // messages wait for it
    double alarm;
    unsigned changes[CHANGES]; // that it was told of
    double last_death;         // when it was last told of one
};

struct world {
    double now, loss, suspicion;
    int size;
    struct node *nodes;
    int cut[2]; // two members that cannot reach each other, unless they are the same
    // Sees each message that is sent. May be null.
    void (*tap)(struct world *world, int from, int to, const unsigned char *bytes, size_t size);

    uint64_t random, sequence;
    struct roster shared;
    struct happening *queue;
    size_t queued, queue_capacity;
};

// Members 0 to `founders` - 1 start together, and there is room for `size` in all. If that leaves
// no room, they share one roster to save memory, and none may restart.
struct world *world_create(int founders, int size, uint64_t seed, double suspicion);
void world_destroy(struct world *world);
void world_run(struct world *world, double periods);
// Starts a new process with that id, on a port of its own, which joins through `seed`.
void world_join(struct world *world, int id, int seed, bool is_observer);
void world_kill(struct world *world, int id);

// What `witness` holds of `id`. An unknown member reads as one that has left.
struct resil_group_member world_view(const struct world *world, int witness, int id);
// How many other running members hold `id` to be in that state.
int world_count_views(const struct world *world, int id, enum resil_group_state state);
unsigned world_count_changes(const struct world *world, enum resil_group_change change);

#endif
