// Parity, as in runtime/checkpoint/redundancy/parity.c and rebuild.c. A share of parity needs
// blocks from every other member, and a lost image needs them from as many whole members as a
// stripe has data. So an inbox here is the set of ranks whose blocks have come.

#define DATA (RANKS - PARITY)
#define PEERS working
#define HAS_ARRIVED ((ME.held_inbox | ONLY(ME.rank)) == FIRST(RANKS))
#define ARRIVAL(number) IMAGE(GUARDED(ME.rank), number)

byte helpers;

inline send_image(number) {
    assert(OWN(self, number) == IMAGE(ME.rank, number));
    for (r : 0 .. RANKS - 1) {
        POST(holder[r], held_inbox,
             processes[holder[r]].held_inbox | (r != ME.rank -> ONLY(ME.rank) : 0))
    }
    skip
}

// A member is whole if it has its image and its share.
#ifdef BREAK_WHOLE_MEMBERS
#define IS_WHOLE(own, held) ((own) % 16 == candidate)
#else
#define IS_WHOLE(own, held) ((own) % 16 == candidate && (held) % 16 == candidate)
#endif

// Sets `whole` to whether each rank's image can be had. Epoch 0, the start, needs none.
inline check_whole() {
    found = 0;
    whole = 0;
    for (p : 0 .. PROCESSES - 1) {
        found = found + (rank_in_plan[p] != NONE && OWN(p, candidate) % 16 == candidate);
        whole = whole + (rank_in_plan[p] != NONE && IS_WHOLE(OWN(p, candidate), HELD(p, candidate)))
    }
    whole = candidate == 0 || whole >= DATA || found == RANKS
}

inline check_copies() {
    assert(verdict != COPIES_LOST || COUNT(lost_since_settled) > PARITY)
}

inline plan_copies() {
    helpers = 0;
    for (r : 0 .. RANKS - 1) {
        whole = IS_WHOLE(LISTED_OWN(holder[r]), LISTED_HELD(holder[r]));
        helpers = helpers | (whole && COUNT(helpers) < DATA -> ONLY(r) : 0);
        unguarded = unguarded | (!whole || stride != settled_stride -> ONLY(r) : 0)
    }
}

inline give_lost_images() {
    for (r : 0 .. RANKS - 1) {
        if
        :: HAS(lacking, r) && HAS(helpers, ME.rank) ->
           assert(OWN(self, ME.epoch) == IMAGE(ME.rank, ME.epoch) &&
                  HELD(self, ME.epoch) ==
                      IMAGE((ME.rank + RANKS - settled_stride) % RANKS, ME.epoch));
           POST(holder[r], own_inbox, processes[holder[r]].own_inbox | ONLY(ME.rank))
        :: else
        fi
    }
    skip
}

#define GIVERS working
#define IS_GIVEN (ME.own_inbox == helpers)
#define GIVEN IMAGE(ME.rank, ME.epoch)
// The whole group computes its parity again if any share is missing or the order has changed.
#define RENEWS(of) (unguarded != 0)
