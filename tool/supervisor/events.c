#include "supervisor/events.h"

#include "base/clock.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"
#include "supervisor/record.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *events_path;
static const char *job_record;
static double start_time;

static bool can_write(const char *path) {
    struct stat file;
    if (stat(path, &file) == 0) {
        errno = EISDIR;
        return !S_ISDIR(file.st_mode) && access(path, W_OK) == 0;
    }
    if (errno != ENOENT)
        return false;
    char *copy = allocated(strdup(path));
    bool can = access(dirname(copy), W_OK | X_OK) == 0;
    free(copy);
    return can;
}

void events_open(const char *path) {
    if (!can_write(path))
        fail_usage("cannot write the events file %s: %s; correct --events or RESIL_EVENTS", path,
                   strerror(errno));
    start_time = clock_now();
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char origin[32];
    snprintf(origin, sizeof origin, "%lld", now.tv_sec * 1000000LL + now.tv_nsec / 1000);
    setenv(ORIGIN_VARIABLE, origin, 1);
    events_path = path_absolute(path);
    setenv("RESIL_EVENTS", events_path, 1);
}

void events_set_record(const char *record) {
    job_record = record;
}

void events_claim_file(void) {
    if (!events_path)
        return;
    char *prefix = record_prefix(job_record);
    if (record_exists(job_record))
        record_file_begin_events(prefix, events_path);
    free(prefix);
}

static FILE *open_to_append(void) {
    if (!events_path || !job_record || RECORD_GET(job_record, has_lost_lock))
        return NULL;
    events_claim_file();
    return fopen(events_path, "ae");
}

// How much of a host's events has been copied.
struct source {
    char *path;
    off_t copied;
};

static struct source *find_source(const char *path) {
    static struct source *sources;
    static size_t count;
    for (size_t i = 0; i < count; i++)
        if (text_equal(sources[i].path, path))
            return &sources[i];
    sources = allocated(reallocarray(sources, count + 1, sizeof *sources));
    sources[count] = (struct source){.path = allocated(strdup(path))};
    return &sources[count++];
}

// A write for each line, since the ranks of this host append too.
static void copy_lines(struct source *source, FILE *to) {
    FILE *from = fopen(source->path, "re");
    if (!from)
        return;
    char *line = NULL;
    size_t room = 0;
    fseeko(from, source->copied, SEEK_SET);
    for (ssize_t size; (size = getline(&line, &room, from)) > 0 && line[size - 1] == '\n';) {
        fputs(line, to);
        fflush(to);
        source->copied += size;
    }
    free(line);
    fclose(from);
}

void events_collect(void) {
    if (!events_path)
        return;
    struct words paths = record_list(job_record, RECORD_EVENTS_PREFIX);
    FILE *file = paths.count ? open_to_append() : NULL;
    for (size_t i = 0; file && i < paths.count; i++)
        copy_lines(find_source(paths.items[i]), file);
    if (file)
        fclose(file);
    words_free(&paths);
}

cJSON *events_begin(enum event kind) {
    cJSON *event = allocated(cJSON_CreateObject());
    char time[32];
    snprintf(time, sizeof time, "%.6f", clock_now() - start_time);
    cJSON_AddStringToObject(event, "event", event_name(kind));
    cJSON_AddRawToObject(event, "time", time);
    cJSON_AddNumberToObject(event, "rank", -1);
    cJSON_AddNumberToObject(event, "pid", getpid());
    return event;
}

void events_write(cJSON *event) {
    FILE *file = open_to_append();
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
    cJSON *event = events_begin(EVENT_HOST_LOST);
    cJSON_AddStringToObject(event, "host", name);
    events_write(event);
}
