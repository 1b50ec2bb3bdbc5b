// Messages for the user and events for tools.
#ifndef RESIL_BASE_REPORT_H
#define RESIL_BASE_REPORT_H

#include "options/events.h"

#include <stdbool.h>
#include <stddef.h>

// Seconds for an event, as whole numbers: the program's locale may write a decimal comma.
#define SECONDS_FORMAT "%lld.%06lld"
#define IN_PARTS(seconds) (long long)(seconds), (long long)((seconds) * 1e6) % 1000000

#define PRINTF_LIKE(format) __attribute__((__format__(__printf__, format, (format) + 1)))

// Why something cannot be done, and the cure. The first cause is the one that is kept.
struct problem {
    char text[2048];
};

// Always returns false, so that a check can end with `return problem_set(...)`.
bool problem_set(struct problem *problem, const char *format, ...) PRINTF_LIKE(2);

// Appends another cause on a line of its own, if there is room.
void problem_add(struct problem *problem, const struct problem *other);

static inline bool problem_found(const struct problem *problem) {
    return problem->text[0] != '\0';
}

// `end_job` must not return.
void report_set_ending(void (*end_job)(const char *message));
// Messages go to the standard error of this moment, even if the program redirects it.
// `origin`, the microseconds since 1970 from which events count, may be null.
void report_open(const char *origin);
// Who gets the line of each event; null for nobody.
void report_set_event_sink(void (*sink)(const char *line));
void report_write_line(int fd, const char *line);
void report_set_rank(int rank);

void report_say(const char *format, ...) PRINTF_LIKE(1);
__attribute__((noreturn)) void report_fatal(const char *format, ...) PRINTF_LIKE(1);

// An event, and also a message if `aloud`.
void report_warning(bool aloud, const char *format, ...) PRINTF_LIKE(2);

// Appends one JSON line. `format` gives the members that follow event, time, rank and pid.
void report_event(enum event event, const char *format, ...) PRINTF_LIKE(2);
// The same, with one more member, which is escaped. Each of the `others` ends with a comma.
void report_text_as(enum event event, const char *others, const char *member, const char *text);

static inline void report_text_event(enum event event, const char *text) {
    report_text_as(event, "", "text", text);
}

#endif
