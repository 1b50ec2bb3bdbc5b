// What the files of the core share. A member is known by its number in the roster.
#ifndef RESIL_GROUP_STATE_H
#define RESIL_GROUP_STATE_H

#include "core/swim.h"
#include "core/wire.h"

enum topic { TOPIC_STATUS, TOPIC_METADATA, TOPICS };

// All zero is a member as it starts.
struct standing {
    uint64_t stamp; // of its newest message
    uint32_t incarnation;
    uint8_t status;
    uint8_t sends_left[TOPICS]; // nonzero while it is among the rumors
};

struct metadata {
    uint32_t revision, hash;
    uint16_t size;
    unsigned char bytes[];
};

// A ring of members about whom there is news.
struct rumors {
    uint32_t *numbers;
    uint32_t first, count, capacity;
};

struct suspicion {
    uint32_t number;
    struct accusers accusers;
    bool is_confirmed; // another member holds it dead
    int last_calls;
    double since, not_before;
};

// Visits each member once, in an order that needs no memory.
struct walk {
    uint32_t position, stride, length, left;
};

struct probe {
    enum { PROBE_RESTING, PROBE_DIRECT, PROBE_INDIRECT } stage;
    uint32_t target, incarnation, token;
    int receipts_missing;
    bool has_helpers;
    double began, due, end;
    struct walk walk;
};

struct sync {
    bool is_running;
    struct resil_group_card partner;
    uint32_t token, cursor;
    int tries, disagreements;
    double due;
    struct resil_group_card *seeds; // only while joining
    size_t seed_count, next_seed;
};

struct swim {
    struct swim_settings settings;
    struct roster *roster;
    uint32_t self; // NOBODY in an observer

    struct standing *standings;
    struct metadata **metadata; // null until any member has some
    uint32_t capacity;
    uint32_t census[STATUSES];
    uint32_t buckets[DIGEST_BUCKETS];

    struct rumors rumors[TOPICS];
    bool has_fresh_news;
    int bursts;
    double bursts_since;

    struct suspicion *suspicions;
    uint32_t suspicion_count, suspicion_capacity;

    struct probe probe;
    struct sync sync;

    double now, due;
    double calm_until; // nobody is accused for a silence that began before this
    uint64_t random, stamp;
    uint32_t token;
    struct resil_group_counters counters;
};

static inline double lesser(double a, double b) {
    return a < b ? a : b;
}

static inline double greater(double a, double b) {
    return a > b ? a : b;
}

static inline const struct resil_group_card *card_of(const struct swim *swim, uint32_t number) {
    return &swim->roster->cards[number];
}

static inline bool is_living(const struct swim *swim, uint32_t number) {
    return swim->standings[number].status <= STATUS_SUSPECT;
}

static inline bool has_left(const struct swim *swim) {
    return swim->self != NOBODY && swim->standings[swim->self].status == STATUS_LEFT;
}

// The number of bits in the number of living members, which stands for its logarithm.
static inline int log_size(const struct swim *swim) {
    return 32 - __builtin_clz((swim->census[STATUS_ALIVE] + swim->census[STATUS_SUSPECT]) | 1);
}

// table.c: what is held of each member, and which news overrides it.
bool table_create(struct swim *swim);
void table_release(struct swim *swim);
void table_merge(struct swim *swim, const struct record *record, bool should_spread);
// Takes a status as it is, and tells the hook.
void table_set(struct swim *swim, uint32_t number, enum status status, uint32_t incarnation);
// False if the member has no metadata.
bool table_record(const struct swim *swim, uint32_t number, enum topic topic,
                  struct record *record);
int table_bucket(uint64_t id);
uint32_t table_digest(const struct swim *swim);

// walk.c
uint32_t walk_next(struct swim *swim, struct walk *walk);
// The most members that one search looks at.
uint32_t walk_limit(const struct swim *swim);
// Chooses up to `most` other members whose status is no worse than `worst`. Returns how many.
int walk_choose(struct swim *swim, uint32_t *numbers, int most, enum status worst);

// gossip.c: sending, and the rumors that ride on each message.
void gossip_spread(struct swim *swim, uint32_t number, enum topic topic);
// The caller has set the fields of `header` that belong to its type.
void gossip_begin(struct swim *swim, struct writer *writer, struct header *header,
                  const struct resil_group_card *to);
void gossip_finish(struct swim *swim, const struct writer *writer,
                   const struct resil_group_card *to);
void gossip_send(struct swim *swim, const struct resil_group_card *to, enum message_type type,
                 uint32_t token, uint64_t subject);
void gossip_hurry(struct swim *swim);
void gossip_farewell(struct swim *swim);

// probe.c: failure detection and local health.
void probe_tick(struct swim *swim);
void probe_receive(struct swim *swim, const struct header *header);
void probe_abandon(struct swim *swim);
void probe_add_strain(struct swim *swim);

// suspicion.c: the way from suspect to dead.
struct suspicion *suspicion_find(const struct swim *swim, uint32_t number);
// False without memory.
bool suspicion_begin(struct swim *swim, uint32_t number);
void suspicion_end(struct swim *swim, uint32_t number);
// Takes a record of suspicion or death as evidence. True if it names a new accuser.
bool suspicion_support(struct swim *swim, uint32_t number, const struct record *record);
double suspicion_least(const struct swim *swim);
void suspicion_postpone(struct swim *swim, double seconds);
void suspicion_tick(struct swim *swim);
double suspicion_due(const struct swim *swim);

// sync.c: joining, and the repair of what gossip has missed.
void sync_compare(struct swim *swim, const struct header *ack);
void sync_receive(struct swim *swim, const struct header *header);
void sync_tick(struct swim *swim);

#endif
