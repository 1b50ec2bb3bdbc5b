// MPI, reduced to what ULFM promises. Once a member is dead or the communicator revoked, a
// collective or a message may succeed for some and fail for others; shrink and agree have one
// outcome for all.

byte alive = FIRST(PROCESSES);
byte everyone = FIRST(PROCESSES);
byte arrived, released;
byte shrinking;
byte agreeing;
bool revoked, dissent, agreed, aborted;

// The dead keep no state, so that runs which differ only in it count as one.
inline end_process() {
    REMOVE(alive, self);
    REMOVE(released, self);
    REMOVE(shrinking, self);
    forget_all_but(0);
    ME.rank = NONE;
    ME.epoch = 0;
    ME.temporary = 0;
    ME.own_inbox = 0;
    ME.held_inbox = 0;
    ME.is_unsettled = false;
    ME.at_finish = false;
    ME.finished = false;
#ifdef LOCAL
    ME.is_replacement = false;
    ME.sent = 0;
    ME.received = 0;
    ME.message_inbox = 0;
    ME.log_mode = 0;
    ME.logged_epoch = 0;
    ME.logged_message = 0;
#endif
#ifdef MOVES
    ME.role = 0;
    ME.is_final = false;
    ME.is_moving = false;
#endif
}

inline die() {
    deaths_left--;
    deaths++;
    // While a plan moves a rank, two processes have a claim to it.
    for (r : 0 .. RANKS - 1) {
        lost_since_settled = lost_since_settled | (holder[r] == self || ME.rank == r -> ONLY(r) : 0)
    }
    end_process()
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

#define RECEIVE(peers, has_come, take, on_failure) \
    if \
    :: d_step { has_come -> take } \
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
