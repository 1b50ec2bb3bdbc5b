// The sizes of a configuration, and what processes, plans and checks keep.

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
// With PARITY defined, all ranks form one group that may lose so many. LOCAL turns on the message
// log, and with MOVES the first process of rank 0 wants to move.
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
#define COUNT(ranks) (HAS(ranks, 0) + HAS(ranks, 1) + HAS(ranks, 2) + HAS(ranks, 3))
#if RANKS > 4 || PROCESSES > 8
#error "the sets are too small"
#endif

// An image says whose it is and from when. A copy that is not whole is 0. A share of parity is
// written like a partner's copy, since it too fits only one place in one order of the ranks.
#define IMAGE(owner, number) ((owner) * 16 + (number))
#define OWN(process, number) processes[process].own[(number) % COPIES]
#define HELD(process, number) processes[process].held[(number) % COPIES]

#define PARTNER(of) (((of) + stride) % RANKS)
#define GUARDED(of) (((of) + RANKS - stride) % RANKS)
#define SETTLED_PARTNER(of) (((of) + settled_stride) % RANKS)
#define ME processes[self]

mtype:log = { CATCHING_UP, WAITING, RECORDING };
mtype:role = { RETIRED, SUCCESSOR };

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
    bool finished;
#ifdef LOCAL
    bool is_replacement; // until it resumes
    byte sent, received; // the program's state: how many messages
    byte message_inbox;
    mtype:log log_mode; // 0 if it is off
    byte logged_epoch;
    byte logged_message;
#endif
#ifdef MOVES
    mtype:role role; // 0 for a rank or a plain spare
    bool is_final;
    bool is_moving;
#endif
}
Process processes[PROCESSES];

// The plan. Every process derives it from the same inventories, so it stands here once.
mtype = { RECOVER, FINISHED, NO_SPARE, COPIES_LOST };
mtype verdict = RECOVER;
byte chosen_epoch;
byte holder[RANKS];
byte working = FIRST(RANKS);
byte lacking;   // the ranks whose holder is to get their image
byte unguarded; // those whose partner is to get it; with parity, those that are not whole
byte stride = 1; // from a rank to its partner; a repair may change it
byte lost;      // the ranks that go to spares

// Known only to the checks.
byte deaths_left, deaths;
byte newest_committed;
byte settled_stride = 1, lost_since_settled; // as of the last complete repair
bool has_reason; // for a repair without a death
byte spares_called;

hidden byte p, r, copy, candidate, newest, whole, found, next_spare;
hidden byte rank_in_plan[PROCESSES];

inline forget_all_but(kept) {
    for (copy : 0 .. COPIES - 1) {
        ME.own[copy] = (ME.own[copy] % 16 == kept -> ME.own[copy] : 0);
        ME.held[copy] = (ME.held[copy] % 16 == kept -> ME.held[copy] : 0)
    }
}

inline note_commit(number) {
    ME.epoch = number;
    newest_committed = (ME.epoch > newest_committed -> ME.epoch : newest_committed)
}
