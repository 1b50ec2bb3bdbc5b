#include "message_log/choices.h"

#include "base/map.h"
#include "files/touches.h"
#include "job/job.h"
#include "message_log/determinants.h"
#include "message_log/message_log.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum kind { OPENING, MATCH, EMPTY_POLLS, OUTCOME, ANSWER, RESULT, TOUCHES, END };

enum { RESULTS_PER_MESSAGE = 32 };

// `size` bytes follow, padded to 8.
struct choice {
    uint32_t kind;
    uint32_t size;
    uint64_t number;
};

// The main thread may read a clock while another is in MPI.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer written;
static size_t bytes_sent, touches_sent;
static uint64_t empty_polls;
static unsigned results_unsent;
static atomic_bool has_news; // that others may come to depend on

static struct {
    struct buffer outcomes, answers, results;
    struct reader next_outcome, next_answer, next_result;
    struct map matches;
    uint64_t empty_polls;
} replay = {.matches = MAP_OF(int)};

static size_t padded(size_t size) {
    return (size + sizeof(uint64_t) - 1) & -sizeof(uint64_t);
}

static void append(enum kind kind, uint64_t number, const void *bytes, size_t size) {
    struct choice *choice = buffer_extend(&written, sizeof *choice + padded(size));
    *choice = (struct choice){kind, (uint32_t)size, number};
    if (size)
        memset(mempcpy(choice + 1, bytes, size), 0, padded(size) - size);
}

static void write_choice(enum kind kind, uint64_t number, const void *bytes, size_t size) {
    pthread_mutex_lock(&lock);
    append(kind, number, bytes, size);
    if (kind != RESULT || ++results_unsent >= RESULTS_PER_MESSAGE)
        atomic_store_explicit(&has_news, true, memory_order_relaxed);
    pthread_mutex_unlock(&lock);
}

static void write_polls(void) {
    if (empty_polls)
        write_choice(EMPTY_POLLS, empty_polls, NULL, 0);
    empty_polls = 0;
}

void choices_begin(uint64_t epoch) {
    written.size = bytes_sent = touches_sent = empty_polls = 0;
    write_choice(OPENING, epoch, NULL, 0);
}

void choices_note_match(uint32_t wildcard, int source) {
    write_choice(MATCH, (uint64_t)wildcard << 32 | (uint32_t)source, NULL, 0);
}

void choices_note_outcome(uint64_t signature, struct outcome outcome) {
    if (!outcome.count) {
        empty_polls++;
        return;
    }
    write_polls();
    write_choice(OUTCOME, signature << 32 | (uint32_t)outcome.count, outcome.values,
                 (size_t)outcome.value_count * sizeof(int));
}

void choices_note_answer(const char *call, const void *answer, size_t size) {
    // Past the limit, the next MPI call ends the log.
    if (written.size + size <= message_log_limit() && size <= UINT32_MAX)
        write_choice(ANSWER, hash_text(call), answer, size);
}

void choices_note_result(uint64_t key, const void *bytes, size_t size) {
    write_choice(RESULT, key, bytes, size);
}

void choices_note_end(const char *why) {
    write_choice(END, 0, why, strlen(why) + 1);
}

void choices_send(void) {
    static struct buffer keys;
    keys.size = 0;
    touches_sent = touches_list(touches_sent, &keys);
    if (keys.size)
        write_choice(TOUCHES, 0, keys.data, keys.size);
    write_polls();
    if (!has_news)
        return;
    pthread_mutex_lock(&lock);
    determinants_send((struct reader){written.data + bytes_sent, written.size - bytes_sent},
                      !bytes_sent);
    bytes_sent = written.size;
    results_unsent = 0;
    atomic_store_explicit(&has_news, false, memory_order_relaxed);
    pthread_mutex_unlock(&lock);
}

size_t choices_size(void) {
    return written.size;
}

struct reader choices_own(void) {
    write_polls();
    return reader_of(&written);
}

// Null at the end, which a death may have cut short.
static const struct choice *peek(struct reader from) {
    const struct choice *choice = (const void *)from.at;
    return from.left >= sizeof *choice && from.left - sizeof *choice >= padded(choice->size)
               ? choice
               : NULL;
}

static const struct choice *take(struct reader *from) {
    const struct choice *choice = peek(*from);
    return choice ? reader_take(from, sizeof *choice + padded(choice->size)) : NULL;
}

void choices_load(struct reader sent_to_partner, uint64_t epoch, struct problem *problem) {
    replay.outcomes.size = replay.answers.size = replay.results.size = replay.empty_polls = 0;
    map_release(&replay.matches);
    const struct choice *choice = take(&sent_to_partner);
    if (!choice || choice->kind != OPENING || choice->number != epoch)
        problem_set(problem, "no partner has the choices of rank %d", job.rank);
    while ((choice = take(&sent_to_partner))) {
        if (choice->kind == MATCH)
            *(int *)map_insert(&replay.matches, choice->number >> 32, NULL) = (int)choice->number;
        else if (choice->kind == TOUCHES)
            touches_adopt((struct reader){(const char *)(choice + 1), choice->size});
        else if (choice->kind == END)
            problem_set(problem, "%s", (const char *)(choice + 1));
        else
            buffer_append(choice->kind == ANSWER   ? &replay.answers
                          : choice->kind == RESULT ? &replay.results
                                                   : &replay.outcomes,
                          choice, sizeof *choice + padded(choice->size));
    }
    replay.next_outcome = reader_of(&replay.outcomes);
    replay.next_answer = reader_of(&replay.answers);
    replay.next_result = reader_of(&replay.results);
}

int choices_match_of(uint32_t wildcard) {
    const int *source = map_find(&replay.matches, wildcard);
    return source ? *source : -1;
}

enum recall choices_recall_outcome(uint64_t signature, struct outcome *outcome) {
    *outcome = (struct outcome){0};
    if (!replay.empty_polls) {
        const struct choice *choice = take(&replay.next_outcome);
        if (!choice)
            return NOT_KNOWN;
        if (choice->kind == OUTCOME) {
            *outcome = (struct outcome){(int)choice->number, (int)(choice->size / sizeof(int)),
                                        (const int *)(choice + 1)};
            return choice->number >> 32 == (uint32_t)signature ? RECALLED : OTHER_CALL;
        }
        replay.empty_polls = choice->number;
    }
    replay.empty_polls--;
    return RECALLED;
}

void choices_recall_answer(const char *call, void *answer, size_t size) {
    const struct choice *choice = take(&replay.next_answer);
    if (!choice || choice->number != hash_text(call) || choice->size != size)
        replay.next_answer.left = 0;
    else
        memcpy(answer, choice + 1, size);
}

struct reader choices_results(void) {
    return replay.next_result;
}

bool choices_take_result(struct reader *results, uint64_t *key, struct reader *bytes) {
    const struct choice *choice = take(results);
    if (!choice)
        return false;
    *key = choice->number;
    *bytes = (struct reader){(const char *)(choice + 1), choice->size};
    return true;
}

bool choices_recall_result(uint64_t *key, struct reader *bytes) {
    return choices_take_result(&replay.next_result, key, bytes);
}
