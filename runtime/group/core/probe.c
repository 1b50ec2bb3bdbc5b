#include "core/state.h"

enum { HELPERS = 3, STRAIN_LIMIT = 8 };

// The part of a probe's time that the direct ping has to itself.
static const double DIRECT_SHARE = 0.4;

void probe_add_strain(struct swim *swim) {
    if (swim->counters.strain < STRAIN_LIMIT)
        swim->counters.strain++;
}

static void ease_strain(struct swim *swim) {
    if (swim->counters.strain > 0)
        swim->counters.strain--;
}

// On its way to the next living member it pings one dead one, which is how a partition heals.
static uint32_t next_target(struct swim *swim) {
    bool has_pinged_dead = false;
    for (uint32_t steps = 2 * walk_limit(swim); steps > 0; steps--) {
        uint32_t number = walk_next(swim, &swim->probe.walk);
        if (number != swim->self && is_living(swim, number))
            return number;
        if (swim->standings[number].status == STATUS_DEAD && !has_pinged_dead) {
            gossip_send(swim, card_of(swim, number), MESSAGE_PING, 0, 0);
            has_pinged_dead = true;
        }
    }
    return NOBODY;
}

static void begin(struct swim *swim) {
    struct probe *probe = &swim->probe;
    double interval = swim->settings.period * (1 + swim->counters.strain);
    probe->stage = PROBE_RESTING;
    probe->began = swim->now;
    probe->due = probe->end = swim->now + interval;
    if ((probe->target = next_target(swim)) == NOBODY) {
        ease_strain(swim);
        return;
    }
    probe->stage = PROBE_DIRECT;
    probe->due = swim->now + DIRECT_SHARE * interval;
    probe->incarnation = swim->standings[probe->target].incarnation;
    probe->token = swim_new_token(swim);
    swim->counters.probes++;
    gossip_send(swim, card_of(swim, probe->target), MESSAGE_PING, probe->token, 0);
}

static void ask_helpers(struct swim *swim) {
    struct probe *probe = &swim->probe;
    const struct resil_group_card *target = card_of(swim, probe->target);
    probe->stage = PROBE_INDIRECT;
    // If this step is late, the helpers still get their full time.
    probe->due = probe->end += swim->now - probe->due;
    gossip_send(swim, target, MESSAGE_PING, probe->token, 0);

    uint32_t chosen[HELPERS + 1];
    int count = swim->self == NOBODY ? 0 : walk_choose(swim, chosen, HELPERS + 1, STATUS_ALIVE);
    int asked = 0;
    for (int i = 0; i < count && asked < HELPERS; i++) {
        if (chosen[i] == probe->target)
            continue;
        gossip_send(swim, card_of(swim, chosen[i]), MESSAGE_ASK, probe->token, target->id);
        asked++;
    }
    probe->receipts_missing = asked;
    probe->has_helpers = asked > 0;
}

static void fail(struct swim *swim) {
    struct probe *probe = &swim->probe;
    swim->counters.failed_probes++;
    if (swim->self == NOBODY || !is_living(swim, probe->target))
        return;
    // If every helper was heard, the fault is not here.
    if (probe->receipts_missing > 0 || !probe->has_helpers)
        probe_add_strain(swim);
    if (probe->began < swim->calm_until)
        return;
    struct record accusation = {.card = *card_of(swim, probe->target),
                                .version = probe->incarnation,
                                .status = STATUS_SUSPECT,
                                .accusers = {1, {swim->settings.self.id}}};
    table_merge(swim, &accusation, true);
}

void probe_tick(struct swim *swim) {
    if (swim->now < swim->probe.due)
        return;
    if (swim->probe.stage == PROBE_DIRECT) {
        ask_helpers(swim);
        return;
    }
    if (swim->probe.stage == PROBE_INDIRECT)
        fail(swim);
    begin(swim);
}

void probe_abandon(struct swim *swim) {
    swim->probe.stage = PROBE_RESTING;
    swim->probe.due = swim->now;
}

static bool is_awaited(const struct swim *swim, uint32_t token) {
    return swim->probe.stage != PROBE_RESTING && token == swim->probe.token;
}

static bool take_answer(struct swim *swim, uint64_t id, uint32_t token) {
    if (!is_awaited(swim, token) || id != card_of(swim, swim->probe.target)->id)
        return false;
    swim->probe.stage = PROBE_RESTING;
    swim->probe.due = swim->probe.end;
    ease_strain(swim);
    return true;
}

// A helper remembers nothing: each leg names the member at the far end.
static void relay(struct swim *swim, const struct header *header, enum message_type type) {
    uint32_t number = roster_find(swim->roster, header->subject);
    if (number != NOBODY && number != swim->self)
        gossip_send(swim, card_of(swim, number), type, header->token, header->sender.id);
}

void probe_receive(struct swim *swim, const struct header *header) {
    const struct swim_hooks *hooks = &swim->settings.hooks;
    switch (header->type) {
    case MESSAGE_PING:
        gossip_send(swim, &header->sender, MESSAGE_ACK, header->token, 0);
        break;
    case MESSAGE_ACK:
        if (take_answer(swim, header->sender.id, header->token))
            sync_compare(swim, header);
        if (hooks->acked)
            hooks->acked(hooks->context, header->sender.id, header->token);
        break;
    case MESSAGE_ASK:
        gossip_send(swim, &header->sender, MESSAGE_RECEIPT, header->token, 0);
        relay(swim, header, MESSAGE_RELAYED_PING);
        break;
    case MESSAGE_RECEIPT:
        if (is_awaited(swim, header->token) && swim->probe.receipts_missing > 0)
            swim->probe.receipts_missing--;
        break;
    case MESSAGE_RELAYED_PING:
        gossip_send(swim, &header->sender, MESSAGE_RELAYED_ACK, header->token, header->subject);
        break;
    case MESSAGE_RELAYED_ACK:
        relay(swim, header, MESSAGE_VOUCH);
        break;
    case MESSAGE_VOUCH:
        take_answer(swim, header->subject, header->token);
        break;
    default:
        break;
    }
}

uint32_t swim_new_token(struct swim *swim) {
    // Token 0 is for pings that nobody waits on.
    return ++swim->token ? swim->token : ++swim->token;
}

bool swim_ping(struct swim *swim, uint64_t id, uint32_t token) {
    uint32_t number = roster_find(swim->roster, id);
    if (number != NOBODY)
        gossip_send(swim, card_of(swim, number), MESSAGE_PING, token, 0);
    return number != NOBODY;
}
