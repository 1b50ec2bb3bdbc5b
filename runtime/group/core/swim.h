// The protocol of one member, with no I/O, clock or thread. Time and messages come in through these
// functions, and messages and changes go out through hooks, which must not call back.
#ifndef RESIL_GROUP_SWIM_H
#define RESIL_GROUP_SWIM_H

#include "core/roster.h"

struct swim;

struct swim_hooks {
    void (*send)(void *context, const struct resil_group_card *to, const unsigned char *bytes,
                 size_t size);
    void (*changed)(void *context, enum resil_group_change change,
                    const struct resil_group_member *member);
    // Every ack comes here, so also those of swim_ping. May be null.
    void (*acked)(void *context, uint64_t id, uint32_t token);
    void *context;
};

struct swim_settings {
    struct resil_group_card self;
    bool is_observer;
    double period, suspicion;
    uint64_t seed;
    uint64_t epoch; // nanoseconds of the calendar at time 0, which order the messages of restarts
    struct swim_hooks hooks;
};

// All in the roster start alive, and it must hold `self` unless that is an observer. It is
// borrowed: members of a simulation can share one as long as nobody joins. Null without memory.
struct swim *swim_create(const struct swim_settings *settings, struct roster *roster, double now);
void swim_destroy(struct swim *swim);

// False without memory.
bool swim_join(struct swim *swim, const struct resil_group_card *seeds, size_t count);
bool swim_is_joining(const struct swim *swim);
void swim_leave(struct swim *swim);

// The bytes are authenticated already.
void swim_receive(struct swim *swim, const unsigned char *bytes, size_t size, double now);
// Call it at swim_due, once all that has arrived is received. A late call is taken as a stall.
void swim_tick(struct swim *swim, double now);
double swim_due(const struct swim *swim);

bool swim_set_metadata(struct swim *swim, const void *bytes, size_t size);
bool swim_report_death(struct swim *swim, uint64_t id);
uint32_t swim_new_token(struct swim *swim);
// A ping whose fate the protocol ignores. False if the id is unknown.
bool swim_ping(struct swim *swim, uint64_t id, uint32_t token);

void swim_describe(const struct swim *swim, uint32_t number, struct resil_group_member *member);
bool swim_has_majority(const struct swim *swim);
struct resil_group_counters swim_counters(const struct swim *swim);

#endif
