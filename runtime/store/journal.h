// The set-up log: what calls returned outside loops, so that another process can run the same code
// alone and get the same answers. A replay must make exactly the same MPI calls. The system's
// answers are looked up by their signature, so a replay may ask for more or fewer.
#ifndef RESIL_STORE_JOURNAL_H
#define RESIL_STORE_JOURNAL_H

#include "base/buffer.h"

enum journal_mode { JOURNAL_OFF, JOURNAL_RECORDING, JOURNAL_REPLAYING };

extern enum journal_mode journal_mode;

// Of results that belong to no call. The last is a whole segment, and comes first if at all.
enum { SIGNATURE_OF_ACCESSES = 1, SIGNATURE_OF_SHARED_MEMORY, SIGNATURE_OF_CONSTRUCTORS };

// Changes with each segment.
extern unsigned journal_segment;

// Starts an empty segment. Past `limit` bytes, or the room there is, it is dropped, and marked as
// incomplete.
void journal_record(size_t limit);
bool journal_takes_more(void);
size_t journal_answer_bytes(void);
// Safe in any thread, as is journal_read_answer. The answer is the two parts together.
void journal_write_answer(uint64_t signature, struct reader head, struct reader rest);
// Returns room for one MPI result, or null if the segment is incomplete. `signature` names the
// call.
void *journal_write(uint64_t signature, size_t size);
// A run of tests and probes that found nothing takes the room of one result.
void journal_write_empty_poll(void);
bool journal_is_complete(void);
void journal_save(struct buffer *out);

// `saved` must stay in place until the replay ends.
void journal_replay(struct reader saved);
// Goes on from where this process's own segment ends, and returns whether `saved` has the
// answers of that segment.
bool journal_continue_as_replay(struct reader saved);
// Takes the next answer with that signature, if one is left.
bool journal_read_answer(uint64_t signature, struct reader *answer);
// Takes the next MPI result, unless it is missing or belongs to another call.
bool journal_read(uint64_t signature, struct reader *result);
// The same, unless empty polls come first.
bool journal_read_if_next(uint64_t signature, struct reader *result);
bool journal_read_empty_poll(void);
bool journal_has_unread(void);

// A revision turns the replay that has just begun into a recording. It gets the system's old
// answers as a replay does, and they go into the new segment. Its MPI calls are live, and are only
// matched with the old ones, in any order.
extern bool journal_is_revising;
void journal_revise(void);
bool journal_peek_answer(uint64_t signature, struct reader *answer);
// The next call with that signature gets none, and the one after gets its own.
void journal_withhold_answer(uint64_t signature);
void journal_forget_answers(uint64_t signature);
// Takes the old result whose signature is `kind` mixed with its size. With `any_size`, one of
// another size will do at the end.
bool journal_match(const char *call, uint64_t kind, size_t size, bool any_size,
                   struct reader *result);
// Returns the first call that had no match, or null.
const char *journal_end_revision(size_t *results_unmatched);

static inline bool journal_has_answers(void) {
    return journal_mode == JOURNAL_REPLAYING ||
           (journal_is_revising && journal_mode == JOURNAL_RECORDING);
}

#endif
