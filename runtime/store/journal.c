#include "store/journal.h"

#include <string.h>

enum journal_mode journal_mode;

static struct buffer written[JOURNAL_STREAMS];
static struct reader unread[JOURNAL_STREAMS];
static size_t room;
static bool complete;

void journal_record(size_t limit) {
    for (int stream = 0; stream < JOURNAL_STREAMS; stream++)
        written[stream].size = 0;
    room = limit;
    complete = true;
    journal_mode = JOURNAL_RECORDING;
}

void *journal_write(enum journal_stream stream, uint64_t signature, size_t size) {
    size_t needed = size + 3 * sizeof(uint64_t);
    if (!complete || size > room || needed > room) {
        complete = false;
        for (int each = 0; each < JOURNAL_STREAMS; each++)
            buffer_release(&written[each]);
        return NULL;
    }
    room -= needed;
    BUFFER_PUSH(&written[stream], uint64_t, signature);
    return buffer_extend_sized(&written[stream], size);
}

bool journal_is_complete(void) {
    return complete;
}

void journal_save(struct buffer *out) {
    for (int stream = 0; stream < JOURNAL_STREAMS; stream++) {
        buffer_append_sized(out, written[stream].data, written[stream].size);
        buffer_release(&written[stream]);
    }
}

void journal_replay(struct reader saved) {
    for (int stream = 0; stream < JOURNAL_STREAMS; stream++)
        unread[stream] = reader_take_sized(&saved);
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

bool journal_read(enum journal_stream stream, uint64_t signature, struct reader *result) {
    struct reader next = unread[stream];
    if (!next.left || *READER_TAKE(&next, uint64_t) != signature)
        return false;
    *result = reader_take_sized(&next);
    unread[stream] = next;
    return true;
}

bool journal_has_unread(enum journal_stream stream) {
    return unread[stream].left > 0;
}
