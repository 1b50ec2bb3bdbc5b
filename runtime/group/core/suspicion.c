#include "core/state.h"

#include <math.h>
#include <stdlib.h>

// Before it holds a suspect dead, each member pings it this often, half a period apart. So a
// refutation that gossip has lost costs no life.
enum { LAST_CALLS = 3 };

struct suspicion *suspicion_find(const struct swim *swim, uint32_t number) {
    for (uint32_t i = 0; i < swim->suspicion_count; i++)
        if (swim->suspicions[i].number == number)
            return &swim->suspicions[i];
    return NULL;
}

bool suspicion_begin(struct swim *swim, uint32_t number) {
    struct suspicion *suspicion = suspicion_find(swim, number);
    if (!suspicion && swim->suspicion_count == swim->suspicion_capacity) {
        uint32_t capacity = 2 * swim->suspicion_capacity + 2;
        struct suspicion *grown = realloc(swim->suspicions, capacity * sizeof *grown);
        if (!grown)
            return false;
        swim->suspicions = grown;
        swim->suspicion_capacity = capacity;
    }
    if (!suspicion)
        suspicion = &swim->suspicions[swim->suspicion_count++];
    *suspicion =
        (struct suspicion){.number = number, .since = swim->now, .not_before = swim->calm_until};
    return true;
}

void suspicion_end(struct swim *swim, uint32_t number) {
    struct suspicion *suspicion = suspicion_find(swim, number);
    *suspicion = swim->suspicions[--swim->suspicion_count];
}

static bool add_accuser(struct accusers *accusers, uint64_t id) {
    for (int i = 0; i < accusers->count; i++)
        if (accusers->ids[i] == id)
            return false;
    if (accusers->count == ACCUSER_LIMIT)
        return false;
    accusers->ids[accusers->count++] = id;
    return true;
}

bool suspicion_support(struct swim *swim, uint32_t number, const struct record *record) {
    struct suspicion *suspicion = suspicion_find(swim, number);
    suspicion->is_confirmed |= record->status == STATUS_DEAD;
    bool is_news = false;
    for (int i = 0; i < record->accusers.count; i++)
        is_news |= add_accuser(&suspicion->accusers, record->accusers.ids[i]);
    return is_news;
}

double suspicion_least(const struct swim *swim) {
    return greater(swim->settings.suspicion, (log_size(swim) + 2) * swim->settings.period);
}

// Lifeguard's time-out, max - (max - min) log(C + 1) / log(K + 1), with max = 4 min and K = 2
// confirmations, or fewer if there are not so many members to give them.
static double time_allowed(const struct swim *swim, const struct suspicion *suspicion) {
    static const double factors[ACCUSER_LIMIT + 1] = {4, 4, 2.107, 1};
    bool is_unanimous = suspicion->accusers.count >= swim->census[STATUS_ALIVE];
    double factor =
        suspicion->is_confirmed || is_unanimous ? 1 : factors[suspicion->accusers.count];
    return factor * suspicion_least(swim);
}

static double next_step(const struct swim *swim, const struct suspicion *suspicion) {
    double calls_take = (LAST_CALLS - suspicion->last_calls) * swim->settings.period / 2;
    return greater(suspicion->since + time_allowed(swim, suspicion) - calls_take,
                   suspicion->not_before);
}

void suspicion_postpone(struct swim *swim, double seconds) {
    for (uint32_t i = 0; i < swim->suspicion_count; i++) {
        struct suspicion *suspicion = &swim->suspicions[i];
        suspicion->since += seconds;
        suspicion->not_before = swim->calm_until;
        if (suspicion->last_calls == LAST_CALLS)
            suspicion->last_calls--;
    }
}

void suspicion_tick(struct swim *swim) {
    if (swim->self == NOBODY)
        return;
    // Backwards, since a death fills its place with the last suspicion.
    for (uint32_t i = swim->suspicion_count; i-- > 0;) {
        struct suspicion *suspicion = &swim->suspicions[i];
        uint32_t number = suspicion->number;
        if (swim->now < next_step(swim, suspicion))
            continue;
        if (suspicion->last_calls < LAST_CALLS) {
            suspicion->last_calls++;
            suspicion->not_before = swim->now + swim->settings.period / 2;
            gossip_send(swim, card_of(swim, number), MESSAGE_PING, 0, 0);
        } else {
            table_set(swim, number, STATUS_DEAD, swim->standings[number].incarnation);
            gossip_spread(swim, number, TOPIC_STATUS);
        }
    }
}

double suspicion_due(const struct swim *swim) {
    double due = INFINITY;
    for (uint32_t i = 0; swim->self != NOBODY && i < swim->suspicion_count; i++)
        due = lesser(due, next_step(swim, &swim->suspicions[i]));
    return due;
}
