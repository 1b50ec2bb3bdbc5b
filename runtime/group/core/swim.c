#include "core/state.h"

#include <math.h>
#include <stdlib.h>

// Lateness below this is the ordinary noise of a scheduler, however short the period.
static const double LEAST_STALL_SECONDS = 0.02;

struct swim *swim_create(const struct swim_settings *settings, struct roster *roster, double now) {
    struct swim *swim = malloc(sizeof *swim);
    if (!swim)
        return NULL;
    *swim = (struct swim){.settings = *settings,
                          .roster = roster,
                          .self = settings->is_observer ? NOBODY
                                                        : roster_find(roster, settings->self.id),
                          .now = now,
                          .calm_until = now + settings->period,
                          .random = scramble(settings->seed) ^ settings->self.id,
                          .bursts_since = now};
    swim->token = next_random(&swim->random);
    // Members that start together should not probe together.
    double phase = (double)(next_random(&swim->random) % 1024) / 1024;
    swim->due = swim->probe.due = now + phase * settings->period;
    if (table_create(swim))
        return swim;
    free(swim);
    return NULL;
}

void swim_destroy(struct swim *swim) {
    if (!swim)
        return;
    table_release(swim);
    for (enum topic topic = 0; topic < TOPICS; topic++)
        free(swim->rumors[topic].numbers);
    free(swim->suspicions);
    free(swim->sync.seeds);
    free(swim);
}

// A member that comes late was stopped or starved, and the silence that it finds proves nothing.
// The others may have been stopped with it, and may wake a little later.
static void advance(struct swim *swim, double now) {
    swim->now = greater(swim->now, now);
    double lateness = swim->now - swim->due, period = swim->settings.period;
    if (lateness <= greater(period / 2, LEAST_STALL_SECONDS))
        return;
    swim->counters.stalls++;
    swim->calm_until =
        greater(swim->calm_until, swim->now + lesser(lateness, suspicion_least(swim)));
    probe_add_strain(swim);
    probe_abandon(swim);
    suspicion_postpone(swim, lateness);
    swim->due = swim->now;
}

static void settle(struct swim *swim) {
    gossip_hurry(swim);
    double due = lesser(swim->probe.due, suspicion_due(swim));
    if (swim->sync.is_running)
        due = lesser(due, swim->sync.due);
    swim->due = has_left(swim) ? INFINITY : greater(due, swim->now);
}

void swim_tick(struct swim *swim, double now) {
    advance(swim, now);
    if (!has_left(swim)) {
        probe_tick(swim);
        suspicion_tick(swim);
        sync_tick(swim);
    }
    settle(swim);
}

double swim_due(const struct swim *swim) {
    return swim->due;
}

static bool is_fresh(const struct swim *swim, const struct header *header) {
    uint32_t sender = roster_find(swim->roster, header->sender.id);
    return header->recipient == swim->settings.self.id &&
           (header->is_from_observer || sender == NOBODY ||
            header->stamp > swim->standings[sender].stamp);
}

static void learn_from_member(struct swim *swim, const struct header *header,
                              struct reader records) {
    struct record record = {
        .card = header->sender, .version = header->incarnation, .status = STATUS_ALIVE};
    table_merge(swim, &record, true);
    uint32_t sender = roster_find(swim->roster, header->sender.id);
    if (sender != NOBODY)
        swim->standings[sender].stamp = header->stamp;
    // What a page holds is old to most of the group.
    while (wire_next(&records, &record))
        table_merge(swim, &record, header->type != MESSAGE_SYNC_PAGE);
}

// An observer has no say, but it may hold a false view of this member that needs refuting.
static void learn_from_observer(struct swim *swim, struct reader records) {
    struct record record;
    if (wire_next(&records, &record) && record.card.id == swim->settings.self.id)
        table_merge(swim, &record, true);
}

void swim_receive(struct swim *swim, const unsigned char *bytes, size_t size, double now) {
    struct header header;
    struct reader records;
    if (!wire_parse(bytes, size, &header, &records)) {
        swim->counters.malformed++;
        return;
    }
    if (!is_fresh(swim, &header)) {
        swim->counters.replayed++;
        return;
    }
    swim->counters.received++;
    advance(swim, now);
    if (header.is_from_observer)
        learn_from_observer(swim, records);
    else
        learn_from_member(swim, &header, records);
    if (header.type == MESSAGE_SYNC_REQUEST || header.type == MESSAGE_SYNC_PAGE)
        sync_receive(swim, &header);
    else
        probe_receive(swim, &header);
    settle(swim);
}

void swim_leave(struct swim *swim) {
    if (swim->self == NOBODY || has_left(swim))
        return;
    table_set(swim, swim->self, STATUS_LEFT, swim->standings[swim->self].incarnation);
    gossip_farewell(swim);
    settle(swim);
}

struct resil_group_counters swim_counters(const struct swim *swim) {
    return swim->counters;
}
