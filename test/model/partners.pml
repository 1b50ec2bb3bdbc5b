// Partner copies, as in runtime/checkpoint/redundancy/mirror.c. parity.pml has the same names.

#define PEERS (ONLY(holder[GUARDED(ME.rank)]) | ONLY(holder[PARTNER(ME.rank)]))
#define HAS_ARRIVED (ME.held_inbox != 0)
#define ARRIVAL(number) ME.held_inbox

byte keeper[RANKS]; // the process that sends a rank the image that it lacks

inline send_image(number) {
    POST(holder[PARTNER(ME.rank)], held_inbox, OWN(self, number))
}

// Sets `found` to a process with a rank that has rank r's image of the candidate epoch.
inline find_image() {
    found = NONE;
    for (p : 0 .. PROCESSES - 1) {
        found = (rank_in_plan[p] != NONE && (HELD(p, candidate) == IMAGE(r, candidate) ||
                                             OWN(p, candidate) == IMAGE(r, candidate)) -> p : found)
    }
}

// Sets `whole` to whether each rank's image can be had. Epoch 0, the start, needs none.
inline check_whole() {
    whole = true;
    for (r : 0 .. RANKS - 1) {
        find_image();
        whole = whole && (candidate == 0 || found != NONE)
    }
}

inline check_copies() {
    found = false;
    for (r : 0 .. RANKS - 1) {
        found = found || WITHIN(ONLY(r) | ONLY(SETTLED_PARTNER(r)), lost_since_settled)
    }
    assert(verdict != COPIES_LOST || found)
}

inline plan_copies() {
    for (r : 0 .. RANKS - 1) {
        find_image();
        keeper[r] = (HAS(lacking, r) -> found : NONE);
        unguarded = unguarded |
                    (LISTED_HELD(holder[PARTNER(r)]) != IMAGE(r, candidate) -> ONLY(r) : 0)
    }
}

inline give_lost_images() {
    for (r : 0 .. RANKS - 1) {
        if
        :: HAS(lacking, r) && keeper[r] == self -> POST(holder[r], own_inbox, HELD(self, ME.epoch))
        :: else
        fi
    }
    skip
}

#define GIVERS ONLY(keeper[ME.rank])
#define IS_GIVEN (ME.own_inbox != 0)
#define GIVEN ME.own_inbox
#define RENEWS(of) HAS(unguarded, of)
