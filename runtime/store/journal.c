#include "store/journal.h"

#include <string.h>

enum journal_mode journal_mode;

static struct buffer written[JOURNAL_STREAMS] = {{.may_spill = true}, {.may_spill = true}};
static struct reader unread[JOURNAL_STREAMS];
static size_t room;
static bool complete;

// Those that come next in a replay, or have come since the last result.
static uint64_t empty_polls;
enum { SIGNATURE_OF_POLLS = 0 };

void journal_record(size_t limit) {
    for (int stream = 0; stream < JOURNAL_STREAMS; stream++)
        written[stream].size = 0;
    room = limit;
    empty_polls = 0;
    complete = true;
    journal_mode = JOURNAL_RECORDING;
}

static void *write_result(enum journal_stream stream, uint64_t signature, size_t size) {
    size_t needed = size + 3 * sizeof(uint64_t);
    if (!complete || size > room || needed > room || !buffer_reserve(&written[stream], needed)) {
        complete = false;
        for (int each = 0; each < JOURNAL_STREAMS; each++)
            buffer_release(&written[each]);
        return NULL;
    }
    room -= needed;
    BUFFER_PUSH(&written[stream], uint64_t, signature);
    return buffer_extend_sized(&written[stream], size);
}

static void write_polls(void) {
    uint64_t *count =
        empty_polls ? write_result(JOURNAL_MPI, SIGNATURE_OF_POLLS, sizeof *count) : NULL;
    if (count)
        *count = empty_polls;
    empty_polls = 0;
}

void *journal_write(enum journal_stream stream, uint64_t signature, size_t size) {
    if (stream == JOURNAL_MPI)
        write_polls();
    return write_result(stream, signature, size);
}

void journal_write_empty_poll(void) {
    empty_polls++;
}

bool journal_is_complete(void) {
    write_polls();
    return complete;
}

void journal_save(struct buffer *out) {
    write_polls();
    for (int stream = 0; stream < JOURNAL_STREAMS; stream++) {
        buffer_append_sized(out, written[stream].data, written[stream].size);
        buffer_release(&written[stream]);
    }
}

void journal_replay(struct reader saved) {
    for (int stream = 0; stream < JOURNAL_STREAMS; stream++)
        unread[stream] = reader_take_sized(&saved);
    empty_polls = 0;
    journal_mode = JOURNAL_REPLAYING;
}

bool journal_continue_as_replay(struct reader saved) {
    journal_replay(saved);
    for (int stream = 0; stream < JOURNAL_STREAMS; stream++) {
        size_t size = written[stream].size;
        if (size > unread[stream].left ||
            (size && memcmp(reader_take(&unread[stream], size), written[stream].data, size) != 0))
            return false;
    }
    return complete;
}

static bool read_result(enum journal_stream stream, uint64_t signature, struct reader *result) {
    struct reader next = unread[stream];
    if (!next.left || *READER_TAKE(&next, uint64_t) != signature)
        return false;
    *result = reader_take_sized(&next);
    unread[stream] = next;
    return true;
}

bool journal_read_empty_poll(void) {
    struct reader count;
    if (!empty_polls && read_result(JOURNAL_MPI, SIGNATURE_OF_POLLS, &count))
        empty_polls = *READER_TAKE(&count, uint64_t);
    if (!empty_polls)
        return false;
    empty_polls--;
    return true;
}

// A replay may poll less often, if something that the log lacks decides that.
static void skip_polls(enum journal_stream stream) {
    if (stream == JOURNAL_MPI && journal_read_empty_poll())
        empty_polls = 0;
}

bool journal_read(enum journal_stream stream, uint64_t signature, struct reader *result) {
    skip_polls(stream);
    return read_result(stream, signature, result);
}

bool journal_read_if_next(enum journal_stream stream, uint64_t signature, struct reader *result) {
    return !empty_polls && read_result(stream, signature, result);
}

bool journal_has_unread(enum journal_stream stream) {
    skip_polls(stream);
    return unread[stream].left > 0;
}
