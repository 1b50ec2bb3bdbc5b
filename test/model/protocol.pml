// The commit and recovery protocol of runtime/checkpoint/ and runtime/recovery/, from the end of MPI_Init to MPI_Finalize.
// The labels are its steps, and a process may die before, within or after each.
//
// MPI is reduced to what ULFM promises. Once a member is dead or the communicator revoked, a
// collective or a message may succeed for some and fail for others; shrink and agree have one
// outcome for all. Left out are the set-up log and skipped checkpoints, which change no cache, and
// parity groups.
//
// Spin checks that
//   - all ranks resume from one epoch, which is whole and no older than any that was committed;
//   - no process waits for ever, and every round of repair but the last is due to a death;
//   - the job ends early only for lack of spares, or when a rank and its partner are both lost
//     before a repair is complete.
//
// Each BREAK_ macro removes a precaution, and Spin must then find an error.

#ifndef RANKS
#define RANKS 3
#endif
#ifndef SPARES
#define SPARES 2
#endif
#ifndef DEATHS
#define DEATHS 2
#endif
#ifndef EPOCHS
#define EPOCHS 3
#endif
// The sets of epochs whose transfer is overlapped or lean. The others wait.
#ifndef OVERLAPPED
#define OVERLAPPED 0
#endif
#ifndef LEAN
#define LEAN 0
#endif
#ifdef BREAK_SECOND_COPY
#define COPIES 1
#else
#define COPIES 2
#endif

#define PROCESSES (RANKS + SPARES)
#define NONE 255

// A set of processes or of ranks is a byte.
#define ONLY(member) (1 << (member))
#define FIRST(count) (ONLY(count) - 1)
#define HAS(set, member) (((set) & ONLY(member)) != 0)
#define WITHIN(part, set) (((part) & ~(set)) == 0)
#define ADD(set, member) set = set | ONLY(member)
#define REMOVE(set, member) set = set & ~ONLY(member)

// An image says whose it is and from when. A copy that is not whole is 0.
#define IMAGE(owner, number) ((owner) * 16 + (number))
#define OWN(process, number) processes[process].own[(number) % COPIES]
#define HELD(process, number) processes[process].held[(number) % COPIES]

#define PARTNER(of) (((of) + stride) % RANKS)
#define GUARDED(of) (((of) + RANKS - stride) % RANKS)
#define SETTLED_PARTNER(of) (((of) + settled_stride) % RANKS)
#define ME processes[self]
#define NEIGHBOURS (ONLY(holder[GUARDED(ME.rank)]) | ONLY(holder[PARTNER(ME.rank)]))

typedef Process {
    byte rank = NONE;
    byte epoch;
    byte own[COPIES];
    byte held[COPIES];
    byte temporary;
    byte own_inbox;
    byte held_inbox;
    bool is_unsettled; // its epoch may not have arrived everywhere
    bool at_finish;
    bool finished
}
Process processes[PROCESSES];

// MPI's state.
byte alive = FIRST(PROCESSES);
byte everyone = FIRST(PROCESSES);
byte working = FIRST(RANKS);
byte arrived, released;
byte shrinking;
byte agreeing;
bool revoked, dissent, agreed, aborted;

// The plan. Every process derives it from the same inventories, so it stands here once.
mtype = { RECOVER, FINISHED, NO_SPARE, COPIES_LOST };
mtype verdict = RECOVER;
byte chosen_epoch;
byte holder[RANKS];
byte source[RANKS] = NONE; // who sends a rank the image that it lacks
byte unguarded;            // the ranks whose image their partner lacks
byte stride = 1;           // from a rank to its partner; a repair may change it

// Known only to the checks.
byte deaths_left, deaths;
byte newest_committed;
byte settled_stride = 1, lost_since_settled; // as of the last complete repair

hidden byte p, r, copy, candidate, ready, whole, found, next_spare;

inline forget_all_but(kept) {
    for (copy : 0 .. COPIES - 1) {
        ME.own[copy] = (ME.own[copy] % 16 == kept -> ME.own[copy] : 0);
        ME.held[copy] = (ME.held[copy] % 16 == kept -> ME.held[copy] : 0)
    }
}

// The dead keep no state, so that runs which differ only in it count as one.
inline die() {
    deaths_left--;
    deaths++;
    REMOVE(alive, self);
    REMOVE(released, self);
    REMOVE(shrinking, self);
    for (r : 0 .. RANKS - 1) {
        lost_since_settled = lost_since_settled | (holder[r] == self -> ONLY(r) : 0)
    }
    forget_all_but(0);
    ME.rank = NONE;
    ME.epoch = 0;
    ME.temporary = 0;
    ME.own_inbox = 0;
    ME.held_inbox = 0;
    ME.is_unsettled = false;
    ME.at_finish = false;
    ME.finished = false
}

#define OR_DIE :: d_step { deaths_left > 0 -> die() }; goto gone
#define IS_BROKEN(group) (revoked || !WITHIN(group, alive))

inline arrive(group) {
    ADD(arrived, self);
    if
    :: arrived == group -> released = group & alive; arrived = 0
    :: else
    fi
}

// These are macros because an inline cannot take a label or a field.
#define COLLECTIVE(group, on_failure) \
    if \
    :: d_step { arrive(group) } \
    OR_DIE \
    fi; \
    if \
    :: d_step { HAS(released, self) -> REMOVE(released, self) } \
    :: d_step { IS_BROKEN(group) -> REMOVE(released, self); dissent = true }; goto on_failure \
    OR_DIE \
    fi

#define POST(to, inbox, image) processes[to].inbox = (HAS(alive, to) -> image : 0)

#define RECEIVE(peers, inbox, place, on_failure) \
    if \
    :: d_step { ME.inbox != 0 -> place = ME.inbox; ME.inbox = 0 } \
    :: d_step { IS_BROKEN(peers) -> dissent = true }; goto on_failure \
    OR_DIE \
    fi

// A process can stand in an agreement while the others are in a shrink, and then all hang.
inline agree() {
    if
    :: d_step { ADD(agreeing, self); revoked = revoked || dissent }
    OR_DIE
    fi;
    if
    :: !HAS(agreeing, self) && agreed
    :: !HAS(agreeing, self) && !agreed -> goto revoke
    OR_DIE
    fi
}

inline note_commit(number) {
    ME.epoch = number;
    newest_committed = (ME.epoch > newest_committed -> ME.epoch : newest_committed)
}

#define SETTLE \
    if \
    :: ME.is_unsettled -> \
       RECEIVE(NEIGHBOURS, held_inbox, HELD(self, ME.epoch), revoke); \
       COLLECTIVE(working, revoke); \
       d_step { ME.is_unsettled = false; note_commit(ME.epoch) } \
    :: else \
    fi

// Sets `found` to a process that has rank r's image of the candidate epoch, its own if possible.
inline find_image() {
    found = NONE;
    for (p : 0 .. PROCESSES - 1) {
        found = (HELD(p, candidate) == IMAGE(r, candidate) -> p : found)
    }
    for (p : 0 .. PROCESSES - 1) {
        found = (OWN(p, candidate) == IMAGE(r, candidate) -> p : found)
    }
}

// Sets `whole` to whether some process has each rank's image. Epoch 0, the start, needs none.
inline check_whole() {
    whole = true;
    for (r : 0 .. RANKS - 1) {
        find_image();
        whole = whole && (candidate == 0 || found != NONE)
    }
}

// A rank is ready for an epoch once it holds the image of the rank that it guards. If one is not, nobody has committed
// that epoch, and the one before is still in two places. If all are, the dead may have done so.
inline choose_epoch() {
    candidate = NONE; // never whole, should no rank be alive
    for (p : 0 .. PROCESSES - 1) {
        ready = processes[p].epoch;
        ready = (HELD(p, ready + 1) % 16 == ready + 1 -> ready + 1 : ready);
#ifndef BREAK_ARRIVAL
        ready = (processes[p].is_unsettled && HELD(p, ready) == 0 -> ready - 1 : ready);
#endif
        candidate = (processes[p].rank != NONE && ready < candidate -> ready : candidate)
    }
#ifdef BREAK_READINESS
    // The newest epoch that is whole.
    ready = candidate;
    candidate++;
    check_whole();
    candidate = (whole -> candidate : ready);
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

inline assign_spares() {
    next_spare = 0;
    for (r : 0 .. RANKS - 1) {
        holder[r] = NONE;
        for (p : 0 .. PROCESSES - 1) {
            holder[r] = (processes[p].rank == r -> p : holder[r])
        }
        do
        :: holder[r] == NONE && next_spare < PROCESSES ->
           if
           :: HAS(alive, next_spare) && processes[next_spare].rank == NONE -> holder[r] = next_spare
           :: else
           fi;
           next_spare++
        :: else -> break
        od;
        verdict = (holder[r] == NONE -> NO_SPARE : verdict)
    }
}

inline plan_hand_over() {
    working = 0;
    candidate = chosen_epoch;
    for (r : 0 .. RANKS - 1) {
        ADD(working, holder[r]);
        find_image();
        source[r] = (candidate > 0 && found != holder[r] -> found : NONE);
        if
        :: candidate > 0 && HELD(holder[PARTNER(r)], candidate) != IMAGE(r, candidate) ->
           ADD(unguarded, r)
        :: else
        fi
    }
}

inline check_verdict() {
    found = false;
    for (r : 0 .. RANKS - 1) {
        found = found || WITHIN(ONLY(r) | ONLY(SETTLED_PARTNER(r)), lost_since_settled)
    }
    assert(verdict != COPIES_LOST || found);
    assert(verdict != NO_SPARE || deaths > SPARES);
    assert(verdict != RECOVER || chosen_epoch >= newest_committed);
    // The other epoch is about to be dropped, so this one must bear a further death as well.
    for (r : 0 .. RANKS - 1) {
        p = SETTLED_PARTNER(r);
        assert(verdict != RECOVER || chosen_epoch == 0 || HAS(lost_since_settled, p) ||
               HELD(holder[p], chosen_epoch) == IMAGE(r, chosen_epoch))
    }
}

// No cache changes between the shrink and the plan, so the inventories are read at the shrink.
inline make_plan() {
    verdict = RECOVER;
    unguarded = 0;
    for (p : 0 .. PROCESSES - 1) {
        verdict = (processes[p].finished -> FINISHED : verdict)
    }
    if
    :: verdict != FINISHED -> choose_epoch(); assign_spares(); check_verdict()
    :: else
    fi;
    if
    :: verdict == RECOVER -> plan_hand_over()
    :: else
    fi
}

inline adopt_plan() {
    for (r : 0 .. RANKS - 1) {
        ME.rank = (holder[r] == self -> r : ME.rank)
    }
    forget_all_but(chosen_epoch);
    ME.is_unsettled = false;
    note_commit(chosen_epoch)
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

proctype process(byte self) {
    if
    :: ME.rank == NONE -> goto sleep
    :: else
    fi;

iterate:
    if
    :: ME.epoch == EPOCHS -> goto finish
    :: else
    fi;
meet:
    COLLECTIVE(working, revoke);
vote:
    COLLECTIVE(working, revoke);
    SETTLE;
// In a lean transfer the program's own memory stands for this image until `overwrite`.
save:
    if
    :: d_step {
           OWN(self, ME.epoch + 1) = IMAGE(ME.rank, ME.epoch + 1);
           HELD(self, ME.epoch + 1) = 0
       }
    OR_DIE
    fi;
send:
    if
    :: d_step { POST(holder[PARTNER(ME.rank)], held_inbox, OWN(self, ME.epoch + 1)) }
    OR_DIE
    fi;
    if
    :: HAS(OVERLAPPED, ME.epoch + 1) -> goto commit
    :: else
    fi;
    RECEIVE(NEIGHBOURS, held_inbox, HELD(self, ME.epoch + 1), revoke);
overwrite:
    if
    :: HAS(LEAN, ME.epoch + 1) ->
#ifndef BREAK_OVERWRITE
       COLLECTIVE(working, revoke);
#endif
       OWN(self, ME.epoch) = 0
    :: else
    fi;
commit:
    COLLECTIVE(working, revoke);
    if
    :: d_step { HAS(OVERLAPPED, ME.epoch + 1) -> ME.epoch++; ME.is_unsettled = true }
    :: d_step {
           !HAS(OVERLAPPED, ME.epoch + 1) ->
           assert(HELD(self, ME.epoch + 1) == IMAGE(GUARDED(ME.rank), ME.epoch + 1));
           note_commit(ME.epoch + 1)
       }
    fi;
    goto iterate;

finish:
    ME.at_finish = true;
    SETTLE;
    COLLECTIVE(working, revoke);
    ME.finished = true;
#ifdef BREAK_LAST_ROUND
    if
    :: working == everyone -> goto gone
    :: else
    fi;
#endif
    goto revoke;

sleep:
    if
    :: IS_BROKEN(working)
    OR_DIE
    fi;

// What is under way may have arrived at any time until now.
revoke:
    if
    :: d_step {
           ME.is_unsettled && HELD(self, ME.epoch) == 0 && ME.held_inbox != 0 ->
           HELD(self, ME.epoch) = ME.held_inbox;
           ME.held_inbox = 0
       }
    :: true
    fi;
    if
    :: d_step { revoked = true; ME.temporary = 0; ADD(shrinking, self) }
    OR_DIE
    fi;
shrink:
    if
    :: !HAS(shrinking, self)
    :: aborted -> goto gone
    OR_DIE
    fi;
plan:
#ifdef BREAK_PLAN_AGREEMENT
    COLLECTIVE(everyone, revoke);
#else
    COLLECTIVE(everyone, agree_on_plan);
agree_on_plan:
    agree();
#endif
    if
    :: d_step { verdict == FINISHED -> assert(ME.rank == NONE || ME.at_finish) }; goto gone
    :: d_step { verdict == NO_SPARE || verdict == COPIES_LOST -> aborted = true }; goto gone
    :: d_step { verdict == RECOVER -> ME.at_finish = false; adopt_plan() }
    fi;
regroup:
    COLLECTIVE(everyone, agree_on_regroup);
agree_on_regroup:
    agree();

hand_over:
    if
    :: ME.rank == NONE -> goto agree_on_hand_over
    :: d_step {
           ME.rank != NONE ->
           for (r : 0 .. RANKS - 1) {
               if
               :: source[r] == self -> POST(holder[r], own_inbox, HELD(self, ME.epoch))
               :: else
               fi
           }
           skip
       }
    OR_DIE
    fi;
    if
    :: source[ME.rank] != NONE ->
       RECEIVE(ONLY(source[ME.rank]), own_inbox, OWN(self, ME.epoch), agree_on_hand_over)
    :: else
    fi;
    if
    :: d_step {
           HAS(unguarded, ME.rank) ->
           POST(holder[PARTNER(ME.rank)], held_inbox, OWN(self, ME.epoch))
       }
    :: !HAS(unguarded, ME.rank)
    OR_DIE
    fi;
    if
    :: HAS(unguarded, GUARDED(ME.rank)) ->
       RECEIVE(NEIGHBOURS, held_inbox, ME.temporary, agree_on_hand_over)
    :: else
    fi;
#ifdef BREAK_TEMPORARY_CACHE
    d_step { replace_held() };
#endif
agree_on_hand_over:
    agree();
    if
    :: d_step { ME.rank == NONE -> note_settled() }; goto sleep
    :: d_step { ME.rank != NONE -> note_settled(); replace_held() }
    fi;

// Neither step communicates, so a death in them is a death on the way into the next.
replay:
restore:
    atomic {
        assert(ME.epoch == chosen_epoch && ME.epoch >= newest_committed);
        assert(ME.epoch == 0 || OWN(self, ME.epoch) == IMAGE(ME.rank, ME.epoch));
        assert(ME.epoch == 0 || HELD(self, ME.epoch) == IMAGE(GUARDED(ME.rank), ME.epoch))
    };
resume:
    COLLECTIVE(working, revoke);
    goto iterate;

gone:
end_of_process:
    false
}

inline complete_shrink() {
    // Without this a repair could go round for ever.
    found = everyone != alive;
    for (p : 0 .. PROCESSES - 1) {
        found = found || processes[p].finished;
        processes[p].own_inbox = 0;
        processes[p].held_inbox = 0
    }
    assert(found);
    everyone = alive;
    shrinking = 0;
    arrived = 0;
    released = 0;
    agreeing = 0;
    revoked = false;
    dissent = false;
    agreed = false;
    make_plan()
}

#define ALL_LIVING_IN(set) (alive != 0 && WITHIN(alive, set))

// Starts the job, and then completes shrinks and agreements.
init {
    byte started;
    atomic {
        // A death that is still to come would hide a deadlock, so each number is tried.
        select(deaths_left : 0 .. DEATHS);
        for (started : 0 .. RANKS - 1) {
            processes[started].rank = started;
            holder[started] = started
        }
        for (started : 0 .. PROCESSES - 1) {
            run process(started)
        }
    };
end_of_job:
    do
    :: d_step { ALL_LIVING_IN(shrinking) -> complete_shrink() }
    :: d_step {
           ALL_LIVING_IN(shrinking) && RANKS > 2 && !WITHIN(working, alive) ->
           stride = RANKS - stride;
           complete_shrink()
       }
    :: d_step { ALL_LIVING_IN(agreeing) && agreeing == everyone && !dissent ->
                agreed = true; agreeing = 0 }
    :: d_step { ALL_LIVING_IN(agreeing) && (everyone != alive || dissent) ->
                agreed = false; agreeing = 0 }
    od
}
