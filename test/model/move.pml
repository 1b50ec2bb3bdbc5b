// A move, as in runtime/migrate/. The first process of one rank wants to leave its host.

#define MOVED_RANK 0
#define IS_MOVER (self == MOVED_RANK)
#define IS_MOVING ME.is_moving
#define IS_SUCCESSOR(process) (processes[process].role == SUCCESSOR)
#define IS_FREE_SPARE(process) (processes[process].rank == NONE && processes[process].role == 0)

// The mover's state.
byte spare = NONE;
bool has_tried, is_ready;
bool ready_inbox;

// What the ranks' reductions tell all.
mtype:purpose = { TO_SWITCH, TO_CLONE };
mtype:purpose purpose; // of the checkpoint; 0 if it is not for a move
bool any_moves;

// Of the plan.
byte promoted = NONE;
byte successors;
bool plan_is_move;

inline forget_move_messages() {
    ready_inbox = false;
    any_moves = false;
    purpose = 0
}

// No other rank wants to move, so the mover's vote decides.
inline vote_on_move() {
    if
    :: IS_MOVER ->
       is_ready = is_ready || ready_inbox;
       ready_inbox = false;
       spare = (spare != NONE && !is_ready && !HAS(alive, spare) -> NONE : spare);
       purpose = (!has_tried -> TO_CLONE : (spare != NONE && is_ready -> TO_SWITCH : 0))
    :: else
    fi
}

inline send_clone() {
    POST(spare, own_inbox, OWN(self, ME.epoch));
    POST(spare, held_inbox, HELD(self, ME.epoch))
}

inline engage_spare() {
    has_tried = true;
    is_ready = false;
    for (p : 0 .. PROCESSES - 1) {
        spare = (spare == NONE && HAS(alive, p) && IS_FREE_SPARE(p) -> p : spare)
    }
    if
    :: spare != NONE -> spares_called = 1; send_clone()
    :: else
    fi
}

// The two caches come one after the other, and each takes the room of its last copy. So a failure
// in between leaves a torn copy.
#define TAKE_CACHE(cache, inbox) \
    ME.cache[(ME.inbox + 1) % COPIES] = 0; ME.cache[ME.inbox % COPIES] = ME.inbox; ME.inbox = 0

#define RECEIVE_CLONE(on_failure) \
    if \
    :: d_step { ME.own_inbox != 0 -> TAKE_CACHE(own, own_inbox) } \
    :: IS_BROKEN(working) -> goto on_failure \
    OR_DIE \
    fi; \
    if \
    :: d_step { ME.held_inbox != 0 -> \
                ME.epoch = ME.held_inbox % 16; TAKE_CACHE(held, held_inbox) } \
    :: IS_BROKEN(working) -> goto on_failure \
    OR_DIE \
    fi

inline adopt_move() {
    ME.is_moving = plan_is_move && lost == 0;
    ME.is_final = false;
    if
    :: ME.rank == MOVED_RANK && holder[MOVED_RANK] != self -> ME.rank = NONE; ME.role = RETIRED
    :: ME.rank == MOVED_RANK && holder[MOVED_RANK] == self -> ME.role = 0
    :: else
    fi;
    // A successor that takes part in a repair is waiting. One whose first copy was cut short has
    // gone back to sleep, and may be called again.
    if
    :: IS_MOVER && spare != NONE ->
       has_tried = HAS(successors, spare);
       spare = (has_tried -> spare : NONE);
       is_ready = true
    :: else
    fi
}
