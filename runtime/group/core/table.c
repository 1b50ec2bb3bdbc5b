#include "core/state.h"

#include <stdlib.h>
#include <string.h>

// A report outranks the refutations that the member sent before it died, which may be under way.
enum { REPORT_LEAD = 16 };

static uint32_t raised(uint32_t version, uint32_t by) {
    return version > UINT32_MAX - by ? UINT32_MAX : version + by;
}

static struct metadata *metadata_of(const struct swim *swim, uint32_t number) {
    return swim->metadata ? swim->metadata[number] : NULL;
}

int table_bucket(uint64_t id) {
    return (int)((scramble(id) >> 32) % DIGEST_BUCKETS);
}

// Puts a member into the digest, or takes it out. Suspicion passes too soon to be worth repair.
static void toggle_digest(struct swim *swim, uint32_t number) {
    const struct standing *standing = &swim->standings[number];
    const struct metadata *metadata = metadata_of(swim, number);
    uint64_t id = card_of(swim, number)->id;
    uint64_t status = is_living(swim, number) ? STATUS_ALIVE : standing->status;
    // scramble keeps 0, so some id adds nothing to the digest. It must not be a likely one.
    uint64_t hash =
        scramble(scramble(id + 0x6a09e667f3bcc909U) + (status << 32 | standing->incarnation));
    swim->buckets[table_bucket(id)] ^= metadata ? scramble(hash + metadata->hash) : hash;
}

uint32_t table_digest(const struct swim *swim) {
    uint32_t digest = 0;
    for (int i = 0; i < DIGEST_BUCKETS; i++)
        digest ^= swim->buckets[i];
    return digest;
}

bool table_create(struct swim *swim) {
    uint32_t count = swim->roster->count;
    swim->capacity = count ? count : 1;
    swim->standings = calloc(swim->capacity, sizeof *swim->standings);
    if (!swim->standings)
        return false;
    swim->census[STATUS_ALIVE] = count;
    for (uint32_t i = 0; i < count; i++)
        toggle_digest(swim, i);
    return true;
}

void table_release(struct swim *swim) {
    for (uint32_t i = 0; swim->metadata && i < swim->capacity; i++)
        free(swim->metadata[i]);
    free(swim->metadata);
    free(swim->standings);
}

static bool grow(struct swim *swim) {
    size_t old = swim->capacity, added = old;
    struct standing *standings = realloc(swim->standings, (old + added) * sizeof *standings);
    if (!standings)
        return false;
    swim->standings = standings;
    memset(standings + old, 0, added * sizeof *standings);
    if (swim->metadata) {
        struct metadata **all = realloc(swim->metadata, (old + added) * sizeof(struct metadata *));
        if (!all)
            return false;
        swim->metadata = all;
        memset(all + old, 0, added * sizeof(struct metadata *));
    }
    swim->capacity += added;
    return true;
}

// A stranger enters in silence: as it is if it is gone, or else as one that had left and may join.
static uint32_t admit(struct swim *swim, const struct record *record) {
    if (swim->roster->count == swim->capacity && !grow(swim))
        return NOBODY;
    uint32_t number = roster_add(swim->roster, &record->card);
    if (number == NOBODY)
        return NOBODY;
    enum status status = record->status <= STATUS_SUSPECT ? STATUS_LEFT : record->status;
    swim->standings[number] = (struct standing){.status = status, .incarnation = record->version};
    swim->census[status]++;
    toggle_digest(swim, number);
    return number;
}

void swim_describe(const struct swim *swim, uint32_t number, struct resil_group_member *member) {
    static const enum resil_group_state states[STATUSES] = {
        RESIL_GROUP_IS_ALIVE, RESIL_GROUP_IS_SUSPECT, RESIL_GROUP_IS_DEAD, RESIL_GROUP_IS_DEAD,
        RESIL_GROUP_HAS_LEFT};
    const struct standing *standing = &swim->standings[number];
    *member = (struct resil_group_member){.card = *card_of(swim, number),
                                          .state = states[standing->status],
                                          .is_reported = standing->status == STATUS_REPORTED,
                                          .incarnation = standing->incarnation};
    const struct metadata *metadata = metadata_of(swim, number);
    if (metadata) {
        member->metadata_size = metadata->size;
        memcpy(member->metadata, metadata->bytes, metadata->size);
    }
}

static void announce(struct swim *swim, uint32_t number, enum resil_group_change change) {
    struct resil_group_member member;
    swim_describe(swim, number, &member);
    swim->settings.hooks.changed(swim->settings.hooks.context, change, &member);
}

void table_set(struct swim *swim, uint32_t number, enum status status, uint32_t incarnation) {
    struct standing *standing = &swim->standings[number];
    enum status before = standing->status;
    if (before == STATUS_SUSPECT && status != STATUS_SUSPECT)
        suspicion_end(swim, number);
    toggle_digest(swim, number);
    swim->census[before]--;
    standing->status = status;
    standing->incarnation = incarnation;
    swim->census[status]++;
    toggle_digest(swim, number);

    if (number == swim->self || status == before)
        return;
    if (status == STATUS_ALIVE)
        announce(swim, number,
                 before == STATUS_LEFT ? RESIL_GROUP_JOINED : RESIL_GROUP_ALIVE_AGAIN);
    else if (status == STATUS_SUSPECT)
        announce(swim, number, RESIL_GROUP_SUSPECTED);
    else if (status == STATUS_LEFT)
        announce(swim, number, RESIL_GROUP_LEFT);
    else if (before != STATUS_REPORTED)
        announce(swim, number, RESIL_GROUP_DIED);
}

// Outbids an accusation, or what is remembered of an earlier process with this id.
static void refute(struct swim *swim, const struct record *record) {
    uint32_t own = swim->standings[swim->self].incarnation;
    bool is_true = record->version == own && record->status == STATUS_ALIVE &&
                   cards_are_equal(&record->card, &swim->settings.self);
    if (has_left(swim) || record->version < own || is_true)
        return;
    table_set(swim, swim->self, STATUS_ALIVE, raised(record->version, 1));
    gossip_spread(swim, swim->self, TOPIC_STATUS);
    if (record->status == STATUS_SUSPECT || record->status == STATUS_DEAD)
        probe_add_strain(swim);
    if (record->status == STATUS_DEAD || record->status == STATUS_REPORTED)
        announce(swim, swim->self, RESIL_GROUP_HELD_DEAD);
}

// Another's verdict on a member that lives here counts only as a strong suspicion. Otherwise the
// two sides of a healed partition would kill each other's members.
static bool is_accusation(const struct swim *swim, uint32_t number, const struct record *record) {
    return record->status == STATUS_SUSPECT ||
           (record->status == STATUS_DEAD && is_living(swim, number) && swim->self != NOBODY);
}

// Returns whether the record was news.
static bool merge_status(struct swim *swim, const struct record *record, uint32_t *number) {
    bool is_stranger = *number == NOBODY;
    if (is_stranger && (*number = admit(swim, record)) == NOBODY)
        return false;
    struct standing held = swim->standings[*number];
    bool is_accused = is_accusation(swim, *number, record);
    if (!is_stranger && record->version <= held.incarnation) {
        if (record->version < held.incarnation)
            return false;
        if (is_accused && held.status == STATUS_SUSPECT)
            return suspicion_support(swim, *number, record);
        if (record->status <= held.status)
            return false;
    }
    if (record->version > held.incarnation)
        swim->roster->cards[*number] = record->card;
    if (!is_accused) {
        table_set(swim, *number, record->status, record->version);
        return true;
    }
    if (!is_living(swim, *number))
        table_set(swim, *number, STATUS_ALIVE, record->version);
    if (!suspicion_begin(swim, *number))
        return false;
    suspicion_support(swim, *number, record);
    table_set(swim, *number, STATUS_SUSPECT, record->version);
    return true;
}

static bool store_metadata(struct swim *swim, uint32_t number, uint32_t revision,
                           const unsigned char *bytes, size_t size) {
    if (!swim->metadata && !(swim->metadata = calloc(swim->capacity, sizeof(struct metadata *))))
        return false;
    struct metadata *metadata = malloc(sizeof *metadata + size);
    if (!metadata)
        return false;
    uint64_t hash = scramble((uint64_t)size << 32 | revision);
    for (size_t i = 0; i < size; i++)
        hash = scramble(hash + (metadata->bytes[i] = bytes[i]));
    metadata->revision = revision;
    metadata->hash = hash;
    metadata->size = size;
    toggle_digest(swim, number);
    free(swim->metadata[number]);
    swim->metadata[number] = metadata;
    toggle_digest(swim, number);
    return true;
}

static bool holds_bytes(const struct metadata *metadata, const void *bytes, size_t size) {
    return size == (metadata ? metadata->size : 0) &&
           (size == 0 || memcmp(metadata->bytes, bytes, size) == 0);
}

static bool merge_metadata(struct swim *swim, const struct record *record, uint32_t number) {
    const struct metadata *held = metadata_of(swim, number);
    uint32_t revision = held ? held->revision : 0;
    bool is_same = holds_bytes(held, record->bytes, record->size);
    if (number == swim->self) {
        // It is that of an earlier process with this id.
        bool is_rival = record->version > revision || (record->version == revision && !is_same);
        if (is_rival && store_metadata(swim, number, raised(record->version, 1),
                                       held ? held->bytes : NULL, held ? held->size : 0))
            gossip_spread(swim, number, TOPIC_METADATA);
        return false;
    }
    if (record->version <= revision ||
        !store_metadata(swim, number, record->version, record->bytes, record->size))
        return false;
    if (!is_same)
        announce(swim, number, RESIL_GROUP_METADATA);
    return true;
}

void table_merge(struct swim *swim, const struct record *record, bool should_spread) {
    uint32_t number = roster_find(swim->roster, record->card.id);
    if (record->is_metadata) {
        if (number != NOBODY && merge_metadata(swim, record, number) && should_spread)
            gossip_spread(swim, number, TOPIC_METADATA);
    } else if (number != NOBODY && number == swim->self) {
        refute(swim, record);
    } else if (merge_status(swim, record, &number) && should_spread) {
        gossip_spread(swim, number, TOPIC_STATUS);
    }
}

bool table_record(const struct swim *swim, uint32_t number, enum topic topic,
                  struct record *record) {
    *record =
        (struct record){.card = *card_of(swim, number), .is_metadata = topic == TOPIC_METADATA};
    if (record->is_metadata) {
        const struct metadata *metadata = metadata_of(swim, number);
        if (!metadata)
            return false;
        record->version = metadata->revision;
        record->bytes = metadata->bytes;
        record->size = metadata->size;
        return true;
    }
    record->status = swim->standings[number].status;
    record->version = swim->standings[number].incarnation;
    if (record->status == STATUS_SUSPECT)
        record->accusers = suspicion_find(swim, number)->accusers;
    return true;
}

bool swim_set_metadata(struct swim *swim, const void *bytes, size_t size) {
    if (swim->self == NOBODY || size > RESIL_GROUP_METADATA_LIMIT)
        return false;
    const struct metadata *held = metadata_of(swim, swim->self);
    if (holds_bytes(held, bytes, size))
        return true;
    if (!store_metadata(swim, swim->self, raised(held ? held->revision : 0, 1), bytes, size))
        return false;
    gossip_spread(swim, swim->self, TOPIC_METADATA);
    gossip_hurry(swim);
    return true;
}

bool swim_report_death(struct swim *swim, uint64_t id) {
    uint32_t number = roster_find(swim->roster, id);
    if (number == NOBODY || swim->self == NOBODY || number == swim->self)
        return false;
    const struct standing *standing = &swim->standings[number];
    if (standing->status < STATUS_REPORTED) {
        table_set(swim, number, STATUS_REPORTED, raised(standing->incarnation, REPORT_LEAD));
        gossip_spread(swim, number, TOPIC_STATUS);
        gossip_hurry(swim);
    }
    return true;
}

bool swim_has_majority(const struct swim *swim) {
    uint32_t ours = swim->census[STATUS_ALIVE];
    uint32_t others = swim->census[STATUS_SUSPECT] + swim->census[STATUS_DEAD];
    if (has_left(swim) || swim_is_joining(swim) || ours == 0)
        return false;
    if (ours != others)
        return ours > others;
    uint32_t lowest = NOBODY;
    for (uint32_t i = 0; i < swim->roster->count; i++)
        if (swim->standings[i].status <= STATUS_DEAD &&
            (lowest == NOBODY || card_of(swim, i)->id < card_of(swim, lowest)->id))
            lowest = i;
    return swim->standings[lowest].status == STATUS_ALIVE;
}
