// The protocol of checkpoints, recoveries and moves, from the end of MPI_Init to MPI_Finalize. The
// labels are its steps, as runtime/options/points.def names them, and a process may die before,
// within or after each. Left out are the set-up log, files, and skipped checkpoints, which change
// no cache.
//
// Spin checks that
//   - all ranks resume from one epoch, which is whole and no older than any that was committed;
//   - the program gets each message once, whoever has gone back;
//   - no process waits for ever, and every round of repair has a cause;
//   - the job ends early only for lack of spares, or when a rank and its partner, or more ranks
//     than parity can rebuild, are lost before a repair is complete.
//
// Each BREAK_ macro removes a precaution, and Spin must then find an error.

#include "state.pml"
#include "ulfm.pml"

// What the hand-over believes that a process has of the chosen epoch. A successor that takes a lost
// rank drops its copy, so that must not count.
#ifdef BREAK_SUCCESSOR_INVENTORY
#define IS_LISTED(process) true
#else
#define IS_LISTED(process) (rank_in_plan[process] != NONE)
#endif
#define LISTED_OWN(process) (IS_LISTED(process) -> OWN(process, candidate) : 0)
#define LISTED_HELD(process) (IS_LISTED(process) -> HELD(process, candidate) : 0)

#ifdef PARITY
#include "parity.pml"
#else
#include "partners.pml"
#endif

#ifdef MOVES
#include "move.pml"
#else
#define IS_MOVING false
#define IS_SUCCESSOR(process) false
#define IS_FREE_SPARE(process) (processes[process].rank == NONE)
#endif

#ifdef LOCAL
#include "local.pml"
#endif

#include "plan.pml"

// A checkpoint for a move waits for its transfer.
#ifdef MOVES
#define OVERLAPS (HAS(OVERLAPPED, ME.epoch + 1) && purpose == 0)
#else
#define OVERLAPS HAS(OVERLAPPED, ME.epoch + 1)
#endif

#define RECEIVE_HELD(place, number, on_failure) \
    RECEIVE(PEERS, HAS_ARRIVED, place = ARRIVAL(number); ME.held_inbox = 0, on_failure)

#if OVERLAPPED
#define SETTLE \
    if \
    :: ME.is_unsettled -> \
       RECEIVE_HELD(HELD(self, ME.epoch), ME.epoch, revoke); \
       COLLECTIVE(working, revoke); \
       d_step { ME.is_unsettled = false; note_commit(ME.epoch) } \
    :: else \
    fi
#else
#define SETTLE skip
#endif

proctype process(byte self) {
    if
    :: ME.rank == NONE -> goto wait
    :: else
    fi;

iterate:
#ifdef LOCAL
    compute();
#endif
    if
    :: ME.epoch == EPOCHS -> goto finish
    :: else
    fi;
meet:
    COLLECTIVE(working, revoke);
vote:
#ifdef MOVES
    d_step { vote_on_move() };
#endif
    COLLECTIVE(working, revoke);
// The code settles the messages in transit here too. The model's program leaves none.
settle:
    SETTLE;
// In a lean transfer the program's own memory stands for this image until `overwrite`.
save:
    if
    :: d_step {
#ifdef LOCAL
           assert(ME.received == ME.epoch + 1 && ME.message_inbox == 0);
#endif
           OWN(self, ME.epoch + 1) = IMAGE(ME.rank, ME.epoch + 1);
           HELD(self, ME.epoch + 1) = 0
       }
    OR_DIE
    fi;
send:
    if
    :: d_step { send_image(ME.epoch + 1) }
    OR_DIE
    fi;
#if OVERLAPPED
    if
    :: OVERLAPS -> goto commit
    :: else
    fi;
#endif
transfer:
    RECEIVE_HELD(HELD(self, ME.epoch + 1), ME.epoch + 1, revoke);
#if LEAN
overwrite:
    if
    :: HAS(LEAN, ME.epoch + 1) ->
#ifndef BREAK_OVERWRITE
       COLLECTIVE(working, revoke);
#endif
       OWN(self, ME.epoch) = 0
    :: else
    fi;
#endif
commit:
    COLLECTIVE(working, revoke);
    d_step {
        if
        :: OVERLAPS -> ME.epoch++; ME.is_unsettled = true
        :: else ->
           assert(HELD(self, ME.epoch + 1) == IMAGE(GUARDED(ME.rank), ME.epoch + 1));
           note_commit(ME.epoch + 1)
        fi;
#ifdef LOCAL
        begin_interval()
#endif
    };
#ifndef MOVES
    goto iterate;
#else
    if
    :: purpose == TO_CLONE
    :: purpose == TO_SWITCH -> goto switch
    :: else -> goto iterate
    fi;
    // The ranks choose the spare together.
    COLLECTIVE(working, revoke);
    if
    :: d_step { IS_MOVER -> engage_spare() }
    :: !IS_MOVER
    OR_DIE
    fi;
    goto iterate;

switch:
    if
    :: d_step { IS_MOVER -> send_clone() };
       if
       :: d_step { ready_inbox -> ready_inbox = false; any_moves = true; has_reason = true }
       :: d_step { IS_BROKEN(ONLY(spare)) -> spare = (IS_BROKEN(working) -> spare : NONE) }
       OR_DIE
       fi
    :: !IS_MOVER
    OR_DIE
    fi;
    COLLECTIVE(working, revoke);
    if
    :: any_moves
    :: else -> goto iterate
    fi;
#ifdef LOCAL
    ME.log_mode = 0;
#endif
    goto revoke;
#endif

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

wait:
#ifndef MOVES
    if
    :: IS_BROKEN(working)
    OR_DIE
    fi;
#else
clone:
    RECEIVE_CLONE(drop_clone);
    // It replays the rank's set-up, and heeds no repair meanwhile.
    if
    :: d_step { ME.role = SUCCESSOR; ready_inbox = true }
    OR_DIE
    fi;
ready:
    RECEIVE_CLONE(revoke);
    if
    :: d_step { ME.is_final = true; ready_inbox = true }; goto ready
    :: IS_BROKEN(working) -> goto revoke
    OR_DIE
    fi;
drop_clone:
    atomic { skip; d_step { forget_all_but(0); skip } };
#endif

revoke:
#if OVERLAPPED
    // What is under way may have arrived at any time until now.
    if
    :: d_step {
           ME.is_unsettled && HELD(self, ME.epoch) == 0 && HAS_ARRIVED ->
           HELD(self, ME.epoch) = ARRIVAL(ME.epoch);
           ME.held_inbox = 0
       }
    :: true
    fi;
#endif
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
    :: d_step { verdict == RECOVER -> adopt_plan() }
    fi;
regroup:
    COLLECTIVE(everyone, agree_on_regroup);
agree_on_regroup:
    agree();

hand_over:
    if
    :: ME.rank == NONE -> goto agree_on_hand_over
    :: d_step { ME.rank != NONE -> give_lost_images() }
    OR_DIE
    fi;
    if
    :: HAS(lacking, ME.rank) ->
       RECEIVE(GIVERS, IS_GIVEN, OWN(self, ME.epoch) = GIVEN; ME.own_inbox = 0, agree_on_hand_over)
    :: else
    fi;
    if
    :: d_step { RENEWS(ME.rank) -> assert(OWN(self, ME.epoch) != 0); send_image(ME.epoch) }
    :: !RENEWS(ME.rank)
    OR_DIE
    fi;
    if
    :: RENEWS(GUARDED(ME.rank)) -> RECEIVE_HELD(ME.temporary, ME.epoch, agree_on_hand_over)
    :: else
    fi;
#ifdef BREAK_TEMPORARY_CACHE
    d_step { replace_held() };
#endif
agree_on_hand_over:
    agree();
    if
    :: d_step { IS_FREE_SPARE(self) -> note_settled() }; goto wait
#ifdef MOVES
    :: d_step { ME.role == SUCCESSOR -> note_settled() }; goto ready
    :: d_step { ME.role == RETIRED -> note_settled() };
       d_step { end_process() }; goto gone
#endif
    :: d_step { ME.rank != NONE -> note_settled(); replace_held() }
    fi;

#ifdef LOCAL
    // No agreement follows this vote, so some ranks may act on it while others repair again.
    if
    :: d_step { MAY_BE_LOCAL -> cast_vote() }; COLLECTIVE(working, revoke)
    :: !MAY_BE_LOCAL
    fi;
    if
    :: d_step { IS_LOCAL && !ME.is_replacement -> ME.log_mode = WAITING }
    :: d_step { !IS_LOCAL || ME.is_replacement -> ME.log_mode = 0 }; goto unwind
    fi;
    // The survivors' part in `undo` and `resume`.
    COLLECTIVE(working, revoke);
redo:
    if
    :: d_step { redo_log() }; goto iterate
    OR_DIE
    fi;
#endif

// These steps change nothing that a repair reads, so a failure in them is one in `resume`.
unwind:
undo:
replay:
restore:
    atomic {
        assert(ME.epoch == chosen_epoch && ME.epoch >= newest_committed);
        assert(ME.epoch == 0 || OWN(self, ME.epoch) == IMAGE(ME.rank, ME.epoch));
        assert(ME.epoch == 0 || HELD(self, ME.epoch) == IMAGE(GUARDED(ME.rank), ME.epoch));
#ifdef LOCAL
        restore_program()
#endif
    };
resume:
    COLLECTIVE(working, revoke);
#ifdef MOVES
    ME.is_moving = false;
#endif
#ifdef LOCAL
    d_step { resume_log() };
#endif
    goto iterate;

gone:
end_of_process:
    false
}

inline complete_shrink() {
    // Without this a repair could go round for ever.
    found = everyone != alive || has_reason;
    for (p : 0 .. PROCESSES - 1) {
        found = found || processes[p].finished;
#ifdef LOCAL
        processes[p].message_inbox = 0;
#endif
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
    has_reason = false;
#ifdef LOCAL
    forget_vote();
#endif
#ifdef MOVES
    forget_move_messages();
#endif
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
#ifdef LOCAL
            processes[started].log_mode = RECORDING;
#endif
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
