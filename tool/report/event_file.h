// Reads a job's events.
#ifndef RESIL_REPORT_EVENT_FILE_H
#define RESIL_REPORT_EVENT_FILE_H

#include "options/events.h"

#include <cjson/cJSON.h>
#include <stdbool.h>

// Returns an array, in the order of time. Lines that are no events are counted in `bad_lines`,
// which may be NULL. Ends the program if the file cannot be read.
cJSON *event_file_read(const char *path, size_t *bad_lines);

bool event_is(const cJSON *event, enum event kind);
// "" or 0 for a member that is missing, or of another type. No number is negative, so the rank -1
// is told by event_has_rank.
const char *event_text(const cJSON *event, const char *member);
double event_number(const cJSON *event, const char *member);
bool event_has_rank(const cJSON *event);

#endif
