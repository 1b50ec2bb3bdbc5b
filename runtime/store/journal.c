#include "store/journal.h"

#include "base/map.h"

#include <pthread.h>
#include <string.h>

enum journal_mode journal_mode;
bool journal_is_revising;
unsigned journal_segment;

enum journal_stream { JOURNAL_MPI, JOURNAL_SYSTEM, JOURNAL_STREAMS };

static struct buffer written[JOURNAL_STREAMS] = {LOG_BUFFER, LOG_BUFFER};
static struct reader unread;
static size_t room;
static bool complete;

// The system's answers to a replay. Those with one signature are chained, in their order.
struct answer {
    struct reader bytes; // null if it is withheld
    size_t next;         // its index plus 1, or 0
};

struct chain {
    size_t first, last;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer answers;
static struct map chains = MAP_OF(struct chain);

// Those that come next in a replay, or have come since the last result.
static uint64_t empty_polls;
// Up to the last of these, signatures stand for what depends on timing.
enum { SIGNATURE_OF_POLLS = 0, LAST_TIMED_SIGNATURE = SIGNATURE_OF_SHARED_MEMORY };

// In a revision, the old MPI results are among the answers, from this index on.
static size_t first_result, results_left;
static const char *unmatched_call;

// It gets a result that the others have left.
struct resized_call {
    const char *name;
    uint64_t kind;
};

static struct buffer resized;

void journal_record(size_t limit) {
    pthread_mutex_lock(&lock);
    for (int stream = 0; stream < JOURNAL_STREAMS; stream++)
        written[stream].size = 0;
    room = limit;
    journal_segment++;
    empty_polls = 0;
    complete = limit > 0;
    journal_mode = JOURNAL_RECORDING;
    pthread_mutex_unlock(&lock);
}

bool journal_takes_more(void) {
    return journal_mode == JOURNAL_RECORDING && complete;
}

size_t journal_answer_bytes(void) {
    return written[JOURNAL_SYSTEM].size;
}

static void *make_room(enum journal_stream stream, uint64_t signature, size_t size) {
    size_t needed = size + 3 * sizeof(uint64_t);
    if (!complete || size > room || needed > room || !buffer_reserve(&written[stream], needed)) {
        complete = false;
        buffer_release(&written[stream]);
        return NULL;
    }
    room -= needed;
    BUFFER_PUSH(&written[stream], uint64_t, signature);
    return buffer_extend_sized(&written[stream], size);
}

static void *write_result(uint64_t signature, size_t size) {
    pthread_mutex_lock(&lock);
    void *result = make_room(JOURNAL_MPI, signature, size);
    pthread_mutex_unlock(&lock);
    return result;
}

void journal_write_answer(uint64_t signature, struct reader head, struct reader rest) {
    pthread_mutex_lock(&lock);
    char *answer = make_room(JOURNAL_SYSTEM, signature, head.left + rest.left);
    if (answer && head.left)
        memcpy(answer, head.at, head.left);
    if (answer && rest.left)
        memcpy(answer + head.left, rest.at, rest.left);
    pthread_mutex_unlock(&lock);
}

static void write_polls(void) {
    uint64_t *count = empty_polls ? write_result(SIGNATURE_OF_POLLS, sizeof *count) : NULL;
    if (count)
        *count = empty_polls;
    empty_polls = 0;
}

void *journal_write(uint64_t signature, size_t size) {
    write_polls();
    return write_result(signature, size);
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
    pthread_mutex_lock(&lock);
    for (int stream = 0; stream < JOURNAL_STREAMS; stream++) {
        buffer_append_sized(out, written[stream].data, written[stream].size);
        buffer_release(&written[stream]);
    }
    pthread_mutex_unlock(&lock);
}

static void add_answer(uint64_t signature, struct reader bytes) {
    struct chain *chain = map_insert(&chains, signature | 1, NULL);
    BUFFER_PUSH(&answers, struct answer, bytes, 0);
    size_t number = BUFFER_COUNT(&answers, struct answer);
    *(chain->last ? &BUFFER_AT(&answers, struct answer, chain->last - 1)->next : &chain->first) =
        number;
    chain->last = number;
}

static void index_answers(struct reader saved) {
    pthread_mutex_lock(&lock);
    answers.size = 0;
    map_release(&chains);
    while (saved.left) {
        uint64_t signature = *READER_TAKE(&saved, uint64_t);
        add_answer(signature, reader_take_sized(&saved));
    }
    pthread_mutex_unlock(&lock);
}

void journal_replay(struct reader saved) {
    unread = reader_take_sized(&saved);
    index_answers(reader_take_sized(&saved));
    empty_polls = 0;
    journal_is_revising = false;
    journal_mode = JOURNAL_REPLAYING;
}

bool journal_continue_as_replay(struct reader saved) {
    journal_replay(saved);
    bool is_same = complete && !written[JOURNAL_MPI].size;
    for (struct reader own = reader_of(&written[JOURNAL_SYSTEM]), logged; is_same && own.left;) {
        uint64_t signature = *READER_TAKE(&own, uint64_t);
        struct reader answer = reader_take_sized(&own);
        is_same = journal_read_answer(signature, &logged) && logged.left == answer.left &&
                  memcmp(logged.at, answer.at, answer.left) == 0;
    }
    return is_same;
}

static bool find_answer(uint64_t signature, struct reader *answer, bool takes) {
    pthread_mutex_lock(&lock);
    struct chain *chain = map_find(&chains, signature | 1);
    bool is_found = chain && chain->first;
    if (is_found) {
        const struct answer *first = BUFFER_AT(&answers, struct answer, chain->first - 1);
        *answer = first->bytes;
        is_found = answer->at;
        chain->first = takes ? first->next : chain->first;
    }
    pthread_mutex_unlock(&lock);
    return is_found;
}

bool journal_read_answer(uint64_t signature, struct reader *answer) {
    bool is_found = find_answer(signature, answer, true);
    if (is_found && journal_is_revising)
        journal_write_answer(signature, *answer, (struct reader){0});
    return is_found;
}

static bool read_result(uint64_t signature, struct reader *result) {
    struct reader next = unread;
    if (!next.left || *READER_TAKE(&next, uint64_t) != signature)
        return false;
    *result = reader_take_sized(&next);
    unread = next;
    return true;
}

bool journal_read_empty_poll(void) {
    struct reader count;
    if (!empty_polls && read_result(SIGNATURE_OF_POLLS, &count))
        empty_polls = *READER_TAKE(&count, uint64_t);
    if (!empty_polls)
        return false;
    empty_polls--;
    return true;
}

// A replay may poll less often, if something that the log lacks decides that.
static void skip_polls(void) {
    if (journal_read_empty_poll())
        empty_polls = 0;
}

bool journal_read(uint64_t signature, struct reader *result) {
    skip_polls();
    return read_result(signature, result);
}

bool journal_read_if_next(uint64_t signature, struct reader *result) {
    return !empty_polls && read_result(signature, result);
}

bool journal_has_unread(void) {
    skip_polls();
    return unread.left > 0;
}

void journal_revise(void) {
    first_result = BUFFER_COUNT(&answers, struct answer);
    while (unread.left) {
        uint64_t signature = *READER_TAKE(&unread, uint64_t);
        struct reader result = reader_take_sized(&unread);
        if (signature > LAST_TIMED_SIGNATURE)
            add_answer(signature, result);
    }
    results_left = BUFFER_COUNT(&answers, struct answer) - first_result;
    unmatched_call = NULL;
    journal_is_revising = true;
    journal_mode = JOURNAL_RECORDING;
}

bool journal_peek_answer(uint64_t signature, struct reader *answer) {
    return find_answer(signature, answer, false);
}

void journal_withhold_answer(uint64_t signature) {
    pthread_mutex_lock(&lock);
    const struct chain *chain = map_find(&chains, signature | 1);
    if (chain && chain->first)
        BUFFER_AT(&answers, struct answer, chain->first - 1)->bytes.at = NULL;
    pthread_mutex_unlock(&lock);
}

void journal_forget_answers(uint64_t signature) {
    pthread_mutex_lock(&lock);
    map_remove(&chains, signature | 1);
    pthread_mutex_unlock(&lock);
}

bool journal_match(const char *call, uint64_t kind, size_t size, bool any_size,
                   struct reader *result) {
    bool is_found = find_answer(hash_mix(kind, size), result, true);
    results_left -= is_found;
    if (!is_found && any_size)
        BUFFER_PUSH(&resized, struct resized_call, call, kind);
    else if (!is_found && !unmatched_call)
        unmatched_call = call;
    return is_found;
}

const char *journal_end_revision(size_t *results_unmatched) {
    BUFFER_EACH(&resized, const struct resized_call, call) {
        bool is_found = false;
        for (size_t i = first_result; !is_found && i < BUFFER_COUNT(&answers, struct answer); i++)
            is_found =
                find_answer(hash_mix(call->kind, BUFFER_AT(&answers, struct answer, i)->bytes.left),
                            &(struct reader){0}, true);
        results_left -= is_found;
        if (!is_found && !unmatched_call)
            unmatched_call = call->name;
    }
    buffer_release(&resized);
    journal_is_revising = false;
    *results_unmatched = results_left;
    return unmatched_call;
}
