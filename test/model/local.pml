// Local recovery, as in runtime/message_log/. After each checkpoint the program sends one numbered
// message round a ring, and takes one. Receiving asserts that none is lost, repeated or reordered.

#define NEXT(of) (((of) + 1) % RANKS)
#define MAY_BE_LOCAL (ME.rank != NONE && ME.epoch > 0 && !IS_MOVING)
#define IS_LOCAL (staying != 0 && !objected)

// What the vote tells all ranks.
byte staying;
byte receipts; // the ranks that stay, and have had their message since the checkpoint
bool objected;

byte reported; // the processes that have done their part in the catching up

inline forget_vote() {
    staying = 0;
    receipts = 0;
    objected = false;
    reported = 0
}

inline begin_interval() {
    ME.log_mode = RECORDING;
    ME.logged_epoch = ME.epoch;
    ME.logged_message = 0
}

inline cast_vote() {
    if
    :: !ME.is_replacement ->
       ADD(staying, ME.rank);
       receipts = receipts | (ME.received > ME.epoch -> ONLY(ME.rank) : 0);
#ifndef BREAK_LOG_MODE
       objected = objected || ME.log_mode != RECORDING;
#endif
#ifndef BREAK_LOG_EPOCH
       objected = objected || ME.logged_epoch != ME.epoch;
#endif
    :: else
    fi
}

#ifdef BREAK_RECEIPTS
#define IS_DELIVERED false
#else
#define IS_DELIVERED HAS(receipts, NEXT(ME.rank))
#endif

inline post_message(number) {
    assert(processes[holder[NEXT(ME.rank)]].message_inbox == 0);
    POST(holder[NEXT(ME.rank)], message_inbox, number)
}

// A rank that catches up leaves out what its receiver had the first time, and is then done.
inline send_message() {
    ME.sent++;
    ME.logged_message = (ME.log_mode == RECORDING -> ME.sent : 0);
    if
    :: ME.log_mode == CATCHING_UP && IS_DELIVERED -> ADD(reported, self)
    :: else -> post_message(ME.sent)
    fi
}

inline receive_message() {
    ME.received++;
    assert(ME.message_inbox == ME.received);
    ME.message_inbox = 0
}

// A revoke loses what was under way, so a survivor sends again to survivors too.
inline redo_log() {
    if
    :: ME.logged_message != 0 && !IS_DELIVERED -> post_message(ME.logged_message)
    :: else
    fi;
    ADD(reported, self)
}

inline restore_program() {
    ME.sent = ME.epoch;
    ME.received = ME.epoch;
    ME.logged_message = 0
}

inline resume_log() {
    ME.is_replacement = false;
    if
    :: IS_LOCAL -> ME.log_mode = CATCHING_UP; reported = reported | (IS_DELIVERED -> 0 : ONLY(self))
    :: else -> begin_interval()
    fi
}

// The program's calls between two checkpoints. A survivor comes back here after `redo`, and makes
// its interrupted call again.
inline compute() {
    do
    :: d_step { ME.sent == ME.epoch -> send_message() }
    :: d_step { ME.sent > ME.epoch && ME.received == ME.epoch && ME.message_inbox != 0 ->
                receive_message() }
    :: ME.received == ME.epoch && IS_BROKEN(working) -> goto revoke
    // The replay differs, or meets something that was not logged.
    :: d_step { ME.log_mode == CATCHING_UP && !HAS(reported, self) ->
                ME.log_mode = 0; has_reason = true }; goto revoke
    :: ME.received != ME.epoch -> break
    OR_DIE
    od;
    if
    :: d_step { ME.log_mode == RECORDING || reported == working ->
                ME.log_mode = (ME.log_mode == RECORDING -> RECORDING : 0) }
    :: d_step { ME.log_mode != RECORDING && IS_BROKEN(working) -> ME.log_mode = 0 }; goto revoke
    OR_DIE
    fi
}
