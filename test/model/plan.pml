// The plan, as in runtime/recovery/plan.c, with the checks on its verdict.

inline find_ready() {
    newest = processes[p].epoch;
    newest = (HELD(p, newest + 1) % 16 == newest + 1 -> newest + 1 : newest);
#ifndef BREAK_ARRIVAL
    newest = (processes[p].is_unsettled && HELD(p, newest) == 0 -> newest - 1 : newest);
#endif
}

// A rank is ready for an epoch once it holds the image of the rank that it guards. If one is not,
// nobody has committed that epoch, and the one before is still in two places. If all are, the dead
// may have done so.
inline find_oldest_ready() {
    candidate = NONE; // never whole, should no rank be alive
    for (p : 0 .. PROCESSES - 1) {
        find_ready();
        candidate = (rank_in_plan[p] != NONE && newest < candidate -> newest : candidate)
    }
}

inline choose_epoch() {
    find_oldest_ready();
#ifdef BREAK_READINESS
    // The newest epoch that is whole.
    newest = candidate;
    candidate++;
    check_whole();
    candidate = (whole -> candidate : newest);
#endif
    check_whole();
#ifdef BREAK_RESTART
    // Epoch 0 whenever no survivor has committed another.
    found = whole;
    for (p : 0 .. PROCESSES - 1) {
        found = found || processes[p].epoch > 0
    }
    candidate = (found -> candidate : 0);
    whole = whole || !found;
#endif
    chosen_epoch = candidate;
    verdict = (whole -> RECOVER : COPIES_LOST)
}

#ifdef MOVES
// A successor with the final copy takes the rank, and the process that had it retires.
inline promote() {
    find_oldest_ready();
    promoted = NONE;
    successors = 0;
    for (p : 0 .. PROCESSES - 1) {
        find_ready();
        successors = successors | (IS_SUCCESSOR(p) -> ONLY(p) : 0);
#ifdef BREAK_FINAL_COPY
        promoted = (processes[p].role == SUCCESSOR -> p : promoted)
#else
        promoted = (processes[p].is_final && newest == candidate -> p : promoted)
#endif
    }
    plan_is_move = false;
    for (p : 0 .. PROCESSES - 1) {
        rank_in_plan[p] =
            (promoted != NONE && rank_in_plan[p] == MOVED_RANK -> NONE : rank_in_plan[p]);
        rank_in_plan[p] = (p == promoted -> MOVED_RANK : rank_in_plan[p]);
        plan_is_move = plan_is_move || p == promoted ||
                       (processes[p].is_moving && processes[p].rank != NONE)
    }
}
#endif

inline assign_spares() {
    next_spare = 0;
    for (r : 0 .. RANKS - 1) {
        holder[r] = NONE;
        for (p : 0 .. PROCESSES - 1) {
            holder[r] = (rank_in_plan[p] == r -> p : holder[r])
        }
        lost = lost | (holder[r] == NONE -> ONLY(r) : 0);
#ifdef MOVES
        for (p : 0 .. PROCESSES - 1) {
            holder[r] =
                (HAS(lost, r) && r == MOVED_RANK && processes[p].role == SUCCESSOR -> p : holder[r])
        }
#endif
        do
        :: holder[r] == NONE && next_spare < PROCESSES ->
           holder[r] = (HAS(alive, next_spare) && IS_FREE_SPARE(next_spare) -> next_spare : NONE);
           next_spare++
        :: else -> break
        od;
        verdict = (holder[r] == NONE -> NO_SPARE : verdict)
    }
}

inline check_verdict() {
    check_copies();
    assert(verdict != NO_SPARE || deaths + spares_called > SPARES);
    assert(verdict != RECOVER || chosen_epoch >= newest_committed);
    // The other epoch is about to be dropped, so this one must bear a further death as well.
    for (r : 0 .. RANKS - 1) {
        p = SETTLED_PARTNER(r);
        assert(verdict != RECOVER || chosen_epoch == 0 || HAS(lost_since_settled, p) ||
               HELD(holder[p], chosen_epoch) == IMAGE(r, chosen_epoch))
    }
}

inline plan_hand_over() {
    working = 0;
    candidate = chosen_epoch;
    for (r : 0 .. RANKS - 1) {
        ADD(working, holder[r]);
        lacking = lacking |
                  (candidate > 0 && LISTED_OWN(holder[r]) % 16 != candidate -> ONLY(r) : 0)
    }
    plan_copies();
    unguarded = (candidate > 0 -> unguarded : 0)
}

// No cache changes between the shrink and the plan, so the inventories are read at the shrink.
inline make_plan() {
    verdict = RECOVER;
    lost = 0;
    lacking = 0;
    unguarded = 0;
    for (p : 0 .. PROCESSES - 1) {
        rank_in_plan[p] = processes[p].rank;
        verdict = (processes[p].finished -> FINISHED : verdict)
    }
    if
    :: verdict != FINISHED ->
#ifdef MOVES
       promote();
#endif
       choose_epoch();
       assign_spares();
       check_verdict()
    :: else
    fi;
    if
    :: verdict == RECOVER -> plan_hand_over()
    :: else
    fi
}

inline adopt_plan() {
    ME.at_finish = false;
    ME.is_unsettled = false;
    for (r : 0 .. RANKS - 1) {
        if
        :: holder[r] == self && ME.rank == NONE ->
           ME.rank = r;
#ifdef LOCAL
           ME.is_replacement = true;
#endif
           // A successor's copy may be old or torn, unless it is the final one.
           forget_all_but((HAS(lost, r) -> 0 : chosen_epoch))
        :: else
        fi
    }
#ifdef MOVES
    adopt_move();
#endif
    if
    :: !IS_SUCCESSOR(self) -> forget_all_but(chosen_epoch); note_commit(chosen_epoch)
    :: else
    fi
}

inline replace_held() {
    HELD(self, ME.epoch) = (ME.temporary != 0 -> ME.temporary : HELD(self, ME.epoch));
    ME.temporary = 0
}

inline note_settled() {
    lost_since_settled = 0;
    for (r : 0 .. RANKS - 1) {
        lost_since_settled = lost_since_settled | (HAS(alive, holder[r]) -> 0 : ONLY(r))
    }
    settled_stride = stride
}
