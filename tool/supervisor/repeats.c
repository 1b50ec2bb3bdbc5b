#include "supervisor/repeats.h"

#include "common/fail.h"

#include <stdlib.h>
#include <string.h>

// These bound the work for one line. What lies beyond them is shown twice, and never lost.
enum { SEARCH_LIMIT = 1 << 14, RANGE_LIMIT = 1 << 10 };

struct range {
    uint64_t first;
    uint64_t end;
};

static struct range *ranges_of(const struct repeats *repeats) {
    return (void *)repeats->pending.data;
}

static size_t range_count(const struct repeats *repeats) {
    return repeats->pending.size / sizeof(struct range);
}

static void insert_range(struct repeats *repeats, size_t index, struct range range) {
    size_t later = range_count(repeats) - index;
    bytes_append(&repeats->pending, (const char *)&range, sizeof range);
    struct range *place = ranges_of(repeats) + index;
    memmove(place + 1, place, later * sizeof range);
    *place = range;
}

static void remove_range(struct repeats *repeats, size_t index) {
    struct range *place = ranges_of(repeats) + index;
    repeats->pending.size -= sizeof *place;
    memmove(place, place + 1, (range_count(repeats) - index) * sizeof *place);
}

// FNV-1a.
static uint64_t hash_of(const struct bytes *line) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < line->size; i++)
        hash = (hash ^ (unsigned char)line->data[i]) * 0x100000001b3;
    return hash;
}

static void remember(struct shown_lines *shown, uint64_t hash) {
    uint64_t count = shown->count++;
    if (count < shown->limit && (count & (count - 1)) == 0)
        shown->hashes = allocated(realloc(shown->hashes, (count ? 2 * count : 1) * sizeof hash));
    shown->hashes[count % shown->limit] = hash;
}

static uint64_t oldest_remembered(const struct shown_lines *shown) {
    return shown->count > shown->limit ? shown->count - shown->limit : 0;
}

static void cancel(struct repeats *repeats, size_t index, uint64_t number) {
    struct range range = ranges_of(repeats)[index];
    remove_range(repeats, index);
    if (number + 1 < range.end)
        insert_range(repeats, index, (struct range){number + 1, range.end});
    if (range.first < number)
        insert_range(repeats, index, (struct range){range.first, number});
    if (range_count(repeats) > RANGE_LIMIT)
        remove_range(repeats, 0);
    repeats->expected = number + 1;
}

// Cancels the first pending line with this hash in `within`.
static bool cancel_first(struct repeats *repeats, const struct shown_lines *shown, uint64_t hash,
                         struct range within) {
    int budget = SEARCH_LIMIT;
    for (size_t i = 0; i < range_count(repeats); i++) {
        struct range range = ranges_of(repeats)[i];
        for (uint64_t number = range.first > within.first ? range.first : within.first;
             number < range.end && number < within.end && budget-- > 0; number++)
            if (shown->hashes[number % shown->limit] == hash) {
                cancel(repeats, i, number);
                return true;
            }
    }
    return false;
}

// A line that was passed over may still come, as when threads print in another order. Once new
// lines outnumber the pending ones they have taken their places, as timings do, and the same text
// is then a line in its own right.
static bool may_look_back(const struct repeats *repeats) {
    uint64_t pending = 0;
    for (size_t i = 0; i < range_count(repeats); i++)
        pending += ranges_of(repeats)[i].end - ranges_of(repeats)[i].first;
    return repeats->unmatched < pending;
}

enum line_kind repeats_take(struct repeats *repeats, struct shown_lines *shown,
                            const struct bytes *line) {
    if (repeats->pending.size == 0)
        repeats->unmatched = 0;
    if (repeats->known < shown->count)
        insert_range(repeats, range_count(repeats), (struct range){repeats->known, shown->count});
    repeats->known = shown->count;

    uint64_t hash = hash_of(line), oldest = oldest_remembered(shown);
    uint64_t next = repeats->expected > oldest ? repeats->expected : oldest;
    if (cancel_first(repeats, shown, hash, (struct range){next, shown->count}) ||
        (may_look_back(repeats) &&
         cancel_first(repeats, shown, hash, (struct range){oldest, next})))
        return LINE_REPEATED;

    remember(shown, hash);
    repeats->known = shown->count;
    if (repeats->pending.size == 0)
        return LINE_NEW;
    repeats->unmatched++;
    return ranges_of(repeats)[0].first < oldest ? LINE_NEW : LINE_DIFFERENT;
}

bool repeats_are_pending(const struct repeats *repeats, const struct shown_lines *shown) {
    return repeats->pending.size > 0 || repeats->known < shown->count;
}

void repeats_end(struct repeats *repeats) {
    repeats->pending.size = 0;
    repeats->unmatched = 0;
}

void repeats_assign(struct repeats *to, const struct repeats *from) {
    struct bytes pending = to->pending;
    bytes_assign(&pending, &from->pending);
    *to = *from;
    to->pending = pending;
}
