// The set-up log: what calls returned outside loops, so that another process can run the same code
// alone and get the same answers.
#ifndef RESIL_STORE_JOURNAL_H
#define RESIL_STORE_JOURNAL_H

#include "base/buffer.h"

enum journal_stream {
    JOURNAL_MPI,    // a replay must make exactly these calls
    JOURNAL_SYSTEM, // clocks and the like: where a replay asks for more, the system answers
    JOURNAL_STREAMS
};

enum journal_mode { JOURNAL_OFF, JOURNAL_RECORDING, JOURNAL_REPLAYING };

extern enum journal_mode journal_mode;

// Starts an empty segment. Past `limit` bytes, or the room there is, it is dropped, and marked as
// incomplete.
void journal_record(size_t limit);
// Returns room for one result, or null if the segment is incomplete. `signature` names the call.
void *journal_write(enum journal_stream stream, uint64_t signature, size_t size);
// A run of tests and probes that found nothing takes the room of one result.
void journal_write_empty_poll(void);
bool journal_is_complete(void);
void journal_save(struct buffer *out);

// `saved` must stay in place until the replay ends.
void journal_replay(struct reader saved);
// Goes on from where this process's own segment ends, if `saved` begins with that segment.
bool journal_continue_as_replay(struct reader saved);
// Takes the next result, unless it is missing or belongs to another call.
bool journal_read(enum journal_stream stream, uint64_t signature, struct reader *result);
// The same, unless empty polls come first.
bool journal_read_if_next(enum journal_stream stream, uint64_t signature, struct reader *result);
bool journal_read_empty_poll(void);
bool journal_has_unread(enum journal_stream stream);

#endif
