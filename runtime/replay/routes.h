// How another process can get to a loop. A route is made when a call path first reaches a loop. It
// records the last leg: the state in which the loop before was left, and the set-up log from there.
// Later entries by the same path share the route, so nothing grows with their number.
#ifndef RESIL_REPLAY_ROUTES_H
#define RESIL_REPLAY_ROUTES_H

#include "replay/frames.h"
#include "replay/initial.h"
#include "state/image.h"

// Each route keeps a copy of the state.
enum { ROUTE_LIMIT = 64 };

enum {
    ROUTE_FROM_MAIN = 0, // stands for the start of main
    ROUTE_PENDING = -1,  // the loop has not come to its first head
    ROUTE_NONE = -2,     // no other process could get here
};

enum { LEG_OF_MAIN = -1 };

struct route {
    bool in_use;
    bool tried; // its state has been checked after one iteration
    uint64_t key;
    int64_t leg; // where in the log
    struct anchors anchors;
    struct buffer protected_ranges;
};

// Comes before the log grows, which may move it.
extern void (*routes_await_readers)(void);

struct route *route_at(int index);

// Finds or makes the route of an entry, and ends the segment of the set-up log.
int routes_arrive(const struct path *path, const struct buffer *roots, bool *is_new);
// Why the last arrival gave ROUTE_NONE.
const struct problem *routes_problem(void);
// Keeps the state in which a loop is left or a region begins, and starts a segment. `findings` are
// null if the state cannot be saved, and `why_not` says why.
void routes_depart(int route, int exit, const struct buffer *roots, const struct findings *findings,
                   const char *why_not);
// Starts the first segment, at the start of main.
void routes_start_over(void);

// Adds to the log what the program has read from standard input.
void routes_log_input(void);
void routes_collect_input(const struct buffer *log, struct buffer *input);

void routes_each_image(const struct buffer *log, void (*visit)(struct reader image, void *argument),
                       void *argument);

void routes_each_initial_state(const struct buffer *log,
                               void (*visit)(struct reader initial, void *argument),
                               void *argument);
// How many loops lie on the way that ends with `leg`; -1 if one has no initial state.
int64_t routes_count_initial_states(const struct buffer *log, int64_t leg);

// After a repair: aims at the loop that `leg` leads to, and forgets every route not on the way.
void routes_aim(int64_t leg);
bool routes_on_the_way(int route);

struct leg {
    int exit;
    struct reader departure;
    struct reader journal;
};

// Gives the leg that follows `route` on the way, and returns false if `route` is the goal.
bool routes_next_leg(int route, struct leg *leg);
// The end of that leg, in a replay. Ends the job if the replay has come to another loop.
int routes_arrive_again(const struct path *path, const struct buffer *roots);

// ROUTE_PENDING stands for the end of the leg in replay. It is empty without --dir, and in the logs
// of earlier releases.
struct reader routes_initial_state(int route);

// A reconfiguring set-up writes a new log, leg by leg, which takes the old one's place at the end.
void routes_revise_leg(int route, const struct buffer *roots, const struct initial_header *first);
void routes_adopt_revision(void);

#endif
