// The kinds of events, which the runtime and `resil run` write and `resil report` reads.
#ifndef RESIL_OPTIONS_EVENTS_H
#define RESIL_OPTIONS_EVENTS_H

enum event {
#define EVENT(constant, ...) EVENT_##constant,
#include "options/events.def"
#undef EVENT
};

static inline const char *event_name(enum event event) {
    static const char *const names[] = {
#define EVENT(constant, name, ...) name,
#include "options/events.def"
#undef EVENT
    };
    return names[event];
}

#endif
