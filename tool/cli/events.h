// The events that `resil run` adds to the runtime's.
#ifndef RESIL_CLI_EVENTS_H
#define RESIL_CLI_EVENTS_H

#include <cjson/cJSON.h>

// Empties the file, and gives the ranks its absolute path.
void events_open(const char *path);

// An event with the members that all have, for the caller to add to.
cJSON *events_begin(const char *name);
// Appends the event, if there is a file, and frees it.
void events_write(cJSON *event);

// A message and an event.
void events_report_lost_host(const char *name, const char *sign);

#endif
