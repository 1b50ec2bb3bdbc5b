// The asker sends the digests of its buckets, and pulls the members of those that differ, a page at
// a time. A joiner does so as fast as the pages come; a repair takes four pages a period.
#include "core/state.h"

#include <stdlib.h>
#include <string.h>

enum {
    DISAGREEMENTS = 3, // fewer in a row are mostly rumors still on their way
    TRIES = 3,
    PAGES_PER_PERIOD = 4,
    SCAN_LIMIT = 4096
};

static const double JOIN_RETRY_SECONDS = 0.1;

static void begin(struct swim *swim, const struct resil_group_card *partner) {
    struct sync *sync = &swim->sync;
    sync->is_running = true;
    sync->partner = *partner;
    sync->token = swim_new_token(swim);
    sync->cursor = 0;
    sync->tries = sync->disagreements = 0;
    sync->due = swim->now;
}

static void try_next_seed(struct swim *swim) {
    struct sync *sync = &swim->sync;
    begin(swim, &sync->seeds[sync->next_seed++ % sync->seed_count]);
}

bool swim_join(struct swim *swim, const struct resil_group_card *seeds, size_t count) {
    struct sync *sync = &swim->sync;
    struct resil_group_card *others = calloc(count + 1, sizeof *others);
    if (!others)
        return false;
    for (size_t i = 0; i < count; i++)
        if (seeds[i].id != swim->settings.self.id)
            others[sync->seed_count++] = seeds[i];
    if (sync->seed_count == 0) {
        free(others);
        return true;
    }
    sync->seeds = others;
    sync->next_seed = next_random(&swim->random) % sync->seed_count;
    try_next_seed(swim);
    swim->due = swim->now;
    return true;
}

bool swim_is_joining(const struct swim *swim) {
    return swim->sync.seeds != NULL;
}

void sync_compare(struct swim *swim, const struct header *ack) {
    struct sync *sync = &swim->sync;
    if (sync->is_running || ack->digest == table_digest(swim))
        sync->disagreements = 0;
    else if (++sync->disagreements == DISAGREEMENTS)
        begin(swim, &ack->sender);
}

static void request(struct swim *swim) {
    struct sync *sync = &swim->sync;
    struct header header = {
        .type = MESSAGE_SYNC_REQUEST, .token = sync->token, .cursor = sync->cursor};
    memcpy(header.buckets, swim->buckets, sizeof header.buckets);
    struct writer writer;
    gossip_begin(swim, &writer, &header, &sync->partner);
    gossip_finish(swim, &writer, &sync->partner);
    double period = swim->settings.period;
    sync->due = swim->now + (swim_is_joining(swim) ? lesser(period, JOIN_RETRY_SECONDS) : period);
    sync->tries++;
}

void sync_tick(struct swim *swim) {
    struct sync *sync = &swim->sync;
    if (!sync->is_running || swim->now < sync->due)
        return;
    if (sync->tries == TRIES && swim_is_joining(swim))
        try_next_seed(swim);
    if (sync->tries == TRIES)
        sync->is_running = false;
    else
        request(swim);
}

static bool add_member(const struct swim *swim, struct writer *writer, uint32_t number) {
    struct record record;
    for (enum topic topic = 0; topic < TOPICS; topic++)
        if (table_record(swim, number, topic, &record) && !wire_add(writer, &record))
            return false;
    return true;
}

static void send_page(struct swim *swim, const struct header *request) {
    struct header header = {.type = MESSAGE_SYNC_PAGE, .token = request->token};
    struct writer writer;
    gossip_begin(swim, &writer, &header, &request->sender);
    uint32_t number = request->cursor;
    for (; number < swim->roster->count && number - request->cursor < SCAN_LIMIT; number++) {
        int bucket = table_bucket(card_of(swim, number)->id);
        if (request->buckets[bucket] != swim->buckets[bucket] && !add_member(swim, &writer, number))
            break;
    }
    wire_set_cursor(&writer, number < swim->roster->count ? number : 0);
    gossip_finish(swim, &writer, &request->sender);
}

static void finish(struct swim *swim) {
    swim->sync.is_running = false;
    if (!swim_is_joining(swim))
        return;
    free(swim->sync.seeds);
    swim->sync.seeds = NULL;
    if (swim->self == NOBODY)
        return;
    // Only now is it known whom to tell, and how often.
    for (enum topic topic = 0; topic < TOPICS; topic++)
        gossip_spread(swim, swim->self, topic);
    swim->bursts = 0;
}

void sync_receive(struct swim *swim, const struct header *header) {
    struct sync *sync = &swim->sync;
    if (header->type == MESSAGE_SYNC_REQUEST) {
        send_page(swim, header);
        return;
    }
    if (!sync->is_running || header->token != sync->token || header->sender.id != sync->partner.id)
        return;
    if (header->cursor == 0) {
        finish(swim);
        return;
    }
    sync->cursor = header->cursor;
    sync->token = swim_new_token(swim);
    sync->tries = 0;
    if (swim_is_joining(swim))
        request(swim);
    else
        sync->due = swim->now + swim->settings.period / PAGES_PER_PERIOD;
}
