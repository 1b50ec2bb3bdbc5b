#include "job/events.h"

#include "base/buffer.h"
#include "base/report.h"
#include "base/thread.h"
#include "job/job.h"
#include "job/launcher.h"
#include "job/record.h"
#include "state/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char path[PATH_MAX];
static struct buffer waiting;
static _Atomic int events_fd = -1;

// Whether appends from several hosts may overwrite each other.
static bool is_incoherent(void) {
    char folder[sizeof path];
    struct statfs system;
    return statfs(dirname(memcpy(folder, path, sizeof path)), &system) == 0 &&
           (system.f_type == NFS_SUPER_MAGIC || system.f_type == FUSE_SUPER_MAGIC);
}

// There, one host writes the file and each of the others has its own, which `resil run` copies in.
static int open_file(void) {
    const int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC;
    char host[HOST_NAME_SIZE] = "", own[sizeof path + sizeof host];
    gethostname(host, sizeof host - 1);
    struct setting setting;
    record_read(offsetof(struct record_header, setting), &setting, sizeof setting);
    bool is_first =
        record_is_watched() ? strcmp(host, setting.host) == 0 : launcher_is_on_first_node();
    if (is_first || !is_incoherent())
        return open(path, flags, 0666);
    if (record_is_watched())
        return record_open_own(RECORD_EVENTS_PREFIX, flags | O_DSYNC);
    snprintf(own, sizeof own, "%s.%s", path, host);
    return open(own, flags, 0666);
}

static bool keep_for_later(const char *line) {
    HOLDING(&lock);
    if (events_fd < 0)
        buffer_print(&waiting, "%s", line);
    return events_fd < 0;
}

// A spare learns from the record that the job runs.
static void take_line(const char *line) {
    if (events_fd < 0 && RECORD_GET(has_begun_events))
        events_begin();
    if (events_fd >= 0 || !keep_for_later(line))
        report_write_line(events_fd, line);
}

// Returns 0 or an errno.
static int write_waiting(void) {
    HOLDING(&lock);
    if (events_fd >= 0)
        return 0;
    if (record_is_watched())
        record_file_begin_events(record_prefix(), path);
    else
        RECORD_SET(has_begun_events, true);
    int fd = open_file();
    if (fd < 0)
        return errno;
    if (waiting.size)
        report_write_line(fd, waiting.data);
    buffer_release(&waiting);
    events_fd = fd;
    return 0;
}

void events_begin(void) {
    int error = *path && events_fd < 0 ? write_waiting() : 0;
    if (!error)
        return;
    *path = '\0';
    report_fatal("cannot write events to %s: %s; name another file in RESIL_EVENTS",
                 settings.events, strerror(error));
}

void events_start(void) {
    if (!settings.events)
        return;
    // The program may change its directory meanwhile.
    char *absolute = files_absolute_path(settings.events);
    snprintf(path, sizeof path, "%s", absolute);
    free(absolute);
    report_set_event_sink(take_line);
    if (!settings.dir || !job_is_protected() || RECORD_GET(has_begun_events))
        events_begin();
}
