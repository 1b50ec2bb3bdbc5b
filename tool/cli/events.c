#include "cli/events.h"

#include "common/clock.h"
#include "common/fail.h"
#include "common/paths.h"
#include "options/record.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *events_path;
static double start_time;

void events_open(const char *path) {
    FILE *file = fopen(path, "we");
    if (!file)
        fail_usage("cannot write the events file %s: %s; correct --events or RESIL_EVENTS", path,
                   strerror(errno));
    fclose(file);
    start_time = clock_now();
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char origin[32];
    snprintf(origin, sizeof origin, "%lld", now.tv_sec * 1000000LL + now.tv_nsec / 1000);
    setenv(ORIGIN_VARIABLE, origin, 1);
    events_path = path_absolute(path);
    setenv("RESIL_EVENTS", events_path, 1);
}

cJSON *events_begin(const char *name) {
    cJSON *event = allocated(cJSON_CreateObject());
    char time[32];
    snprintf(time, sizeof time, "%.6f", clock_now() - start_time);
    cJSON_AddStringToObject(event, "event", name);
    cJSON_AddRawToObject(event, "time", time);
    cJSON_AddNumberToObject(event, "rank", -1);
    cJSON_AddNumberToObject(event, "pid", getpid());
    return event;
}

void events_write(cJSON *event) {
    FILE *file = events_path ? fopen(events_path, "ae") : NULL;
    if (file) {
        char *line = allocated(cJSON_PrintUnformatted(event));
        fprintf(file, "%s\n", line);
        fclose(file);
        free(line);
    }
    cJSON_Delete(event);
}

void events_report_lost_host(const char *name, const char *sign) {
    say("host %s is down: %s", name, sign);
    cJSON *event = events_begin("host-lost");
    cJSON_AddStringToObject(event, "host", name);
    events_write(event);
}
