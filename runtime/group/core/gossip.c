#include "core/state.h"

#include <stdlib.h>

enum {
    SENDS_PER_BIT = 3, // each member passes a rumor on 3 log2(n) times
    BURST_FANOUT = 3,
    BURSTS_PER_PERIOD = 2,
    FAREWELL_FANOUT = 16
};

static uint32_t *place(const struct rumors *rumors, uint32_t index) {
    return &rumors->numbers[(rumors->first + index) & (rumors->capacity - 1)];
}

static bool grow(struct rumors *rumors) {
    uint32_t capacity = rumors->capacity ? 2 * rumors->capacity : 8;
    uint32_t *numbers = malloc(capacity * sizeof *numbers);
    if (!numbers)
        return false;
    for (uint32_t i = 0; i < rumors->count; i++)
        numbers[i] = *place(rumors, i);
    free(rumors->numbers);
    *rumors = (struct rumors){.numbers = numbers, .count = rumors->count, .capacity = capacity};
    return true;
}

void gossip_spread(struct swim *swim, uint32_t number, enum topic topic) {
    if (swim->self == NOBODY)
        return;
    struct rumors *rumors = &swim->rumors[topic];
    uint8_t *sends_left = &swim->standings[number].sends_left[topic];
    if (*sends_left == 0) {
        if (rumors->count == rumors->capacity && !grow(rumors))
            return;
        rumors->first--;
        rumors->count++;
        *place(rumors, 0) = number;
    }
    *sends_left = SENDS_PER_BIT * log_size(swim);
    swim->has_fresh_news = true;
}

// Fresh rumors enter at the front, and those that were sent go to the back.
static void add_rumors(struct swim *swim, struct writer *writer, enum topic topic, bool counts) {
    struct rumors *rumors = &swim->rumors[topic];
    for (uint32_t left = rumors->count; left > 0; left--) {
        uint32_t number = *place(rumors, 0);
        struct record record;
        if (table_record(swim, number, topic, &record) && !wire_add(writer, &record))
            return;
        rumors->first++;
        if (counts && --swim->standings[number].sends_left[topic] == 0)
            rumors->count--;
        else
            *place(rumors, rumors->count - 1) = number;
    }
}

static void add_status(const struct swim *swim, struct writer *writer, uint32_t number) {
    struct record record;
    table_record(swim, number, TOPIC_STATUS, &record);
    wire_add(writer, &record);
}

void gossip_begin(struct swim *swim, struct writer *writer, struct header *header,
                  const struct resil_group_card *to) {
    uint64_t by_clock = swim->settings.epoch + (uint64_t)(swim->now * 1e9);
    swim->stamp = by_clock > swim->stamp ? by_clock : swim->stamp + 1;
    header->stamp = swim->stamp;
    header->is_from_observer = swim->self == NOBODY;
    header->sender = swim->settings.self;
    header->incarnation = swim->self == NOBODY ? 0 : swim->standings[swim->self].incarnation;
    header->recipient = to->id;
    header->digest = table_digest(swim);
    wire_begin(writer, header);

    // Lifeguard's buddy system, widened: the recipient always hears what is held of it.
    uint32_t recipient = roster_find(swim->roster, to->id);
    if (recipient != NOBODY)
        add_status(swim, writer, recipient);
    if (has_left(swim))
        add_status(swim, writer, swim->self);
}

void gossip_finish(struct swim *swim, const struct writer *writer,
                   const struct resil_group_card *to) {
    swim->counters.sent++;
    swim->counters.sent_bytes += writer->size;
    swim->settings.hooks.send(swim->settings.hooks.context, to, writer->bytes, writer->size);
}

void gossip_send(struct swim *swim, const struct resil_group_card *to, enum message_type type,
                 uint32_t token, uint64_t subject) {
    struct header header = {.type = type, .token = token, .subject = subject};
    struct writer writer;
    gossip_begin(swim, &writer, &header, to);
    uint32_t recipient = roster_find(swim->roster, to->id);
    // Neither an observer nor a member that may be dead can be trusted to pass a rumor on.
    bool counts = recipient != NOBODY && swim->standings[recipient].status == STATUS_ALIVE;
    if (recipient == NOBODY || is_living(swim, recipient))
        for (enum topic topic = 0; topic < TOPICS; topic++)
            add_rumors(swim, &writer, topic, counts);
    gossip_finish(swim, &writer, to);
}

static void tell_some(struct swim *swim, int fanout, enum status worst) {
    uint32_t chosen[FAREWELL_FANOUT];
    int count = walk_choose(swim, chosen, fanout, worst);
    for (int i = 0; i < count; i++)
        gossip_send(swim, card_of(swim, chosen[i]), MESSAGE_GOSSIP, 0, 0);
}

// Fresh news does not wait for the next probe, as long as that keeps the load constant.
void gossip_hurry(struct swim *swim) {
    if (!swim->has_fresh_news || has_left(swim))
        return;
    swim->has_fresh_news = false;
    if (swim->now - swim->bursts_since >= swim->settings.period) {
        swim->bursts_since = swim->now;
        swim->bursts = 0;
    }
    if (swim->bursts < BURSTS_PER_PERIOD) {
        swim->bursts++;
        tell_some(swim, BURST_FANOUT, STATUS_ALIVE);
    }
}

void gossip_farewell(struct swim *swim) {
    tell_some(swim, FAREWELL_FANOUT, STATUS_SUSPECT);
}
