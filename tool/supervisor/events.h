// The events that `resil run` adds to the runtime's.
#ifndef RESIL_SUPERVISOR_EVENTS_H
#define RESIL_SUPERVISOR_EVENTS_H

#include "options/events.h"

#include <cjson/cJSON.h>

// Gives the ranks the file's absolute path. The file stays as it is, since the job may be refused.
void events_open(const char *path);
// Before any of the following. The path must last.
void events_set_record(const char *record);
// Empties the file, unless the job has.
void events_claim_file(void);
// Copies in what the hosts that cannot append to the file have written since the last call.
void events_collect(void);

// An event with the members that all have, for the caller to add to.
cJSON *events_begin(enum event kind);
// Appends the event, if there is a file, and frees it.
void events_write(cJSON *event);

// A message and an event.
void events_report_lost_host(const char *name, const char *sign);

#endif
