#include "cli/control.h"

#include "cli/flags.h"
#include "common/clock.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAP_MILLISECONDS = 50 };

bool control_take_flag(struct control *control, char ***cursor) {
    const char *dir = flags_take(cursor, "--dir");
    const char *time = dir ? NULL : flags_take(cursor, "--timeout");
    if (dir)
        control->dir = dir;
    if (time && !options_parse_duration(time, &control->patience))
        fail_usage("--timeout: bad value '%s'; expected a time, such as 30s or 5m", time);
    return dir || time;
}

// A record outlives a `resil run` that was killed. From another host that cannot be seen.
static bool is_running(const char *record, const struct setting *setting) {
    char host[HOST_NAME_SIZE] = "";
    gethostname(host, sizeof host - 1);
    return setting->pid > 0 && path_is_regular_file(record) &&
           (strncmp(host, setting->host, sizeof host) != 0 || kill(setting->pid, 0) == 0);
}

struct search {
    char *found;
    bool has_foreign, has_several;
};

static void consider(struct search *search, const char *dir, const char *name) {
    char *path = text_format("%s/%s", dir, name), *record = realpath(path, NULL);
    struct stat status;
    bool exists = record && stat(record, &status) == 0;
    bool is_own = exists && status.st_uid == geteuid();
    search->has_foreign |= (exists && !is_own) || (!record && errno == EACCES);
    struct record_header header =
        is_own ? record_tally(record, 0).header : (struct record_header){0};
    if (is_own && is_running(record, &header.setting)) {
        search->has_several |= search->found && !text_equal(search->found, record);
        free(search->found);
        search->found = record;
        record = NULL;
    }
    free(record);
    free(path);
}

static bool names_record(const char *name) {
    return text_starts_with(name, RECORD_PREFIX) && !strchr(name + 1, '.');
}

void control_open(struct control *control) {
    const char *dir = control->dir ? control->dir : ".";
    control->start = clock_now();
    DIR *entries = opendir(dir);
    if (!entries)
        fail("cannot read %s: %s; give the --dir of a job of your own, or its working directory",
             dir, strerror(errno));
    struct search search = {0};
    consider(&search, dir, RECORD_LINK);
    bool is_linked = search.found;
    for (const struct dirent *entry; !is_linked && (entry = readdir(entries));)
        if (names_record(entry->d_name))
            consider(&search, dir, entry->d_name);
    closedir(entries);
    if (!search.found && search.has_foreign)
        fail("the job in %s is another user's, and only its owner can talk to it", dir);
    if (!search.found)
        fail("no job of `resil run` is running in %s; give its --dir, or its working directory",
             dir);
    if (search.has_several)
        fail("several jobs are running in %s; name one by its --dir", dir);
    control->record = search.found;
    control_look(control);
}

void control_close(struct control *control) {
    free(control->roster.entries);
    free(control->record);
}

bool control_look(struct control *control) {
    struct record_header header = record_tally(control->record, 0).header;
    if (!is_running(control->record, &header.setting))
        return false;
    control->header = header;
    free(control->roster.entries);
    control->roster = record_read_roster(control->record);
    return true;
}

static bool is_overdue(const struct control *control) {
    return control->patience > 0 && clock_now() - control->start > control->patience;
}

bool control_wait(struct control *control, const char *awaited) {
    if (is_overdue(control))
        fail("--timeout has passed while waiting for %s; the job goes on with it", awaited);
    poll(NULL, 0, NAP_MILLISECONDS);
    return control_look(control);
}

// NFS shows another host's writes only after an open. Returns false if the file has gone.
static bool access_order(const char *path, off_t place, void *bytes, size_t size, bool writes) {
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t done = writes ? pwrite(file, bytes, size, place) : pread(file, bytes, size, place);
    close(file);
    return done == (ssize_t)size;
}

struct answer control_order(struct control *control, struct order order) {
    const struct setting *setting = &control->header.setting;
    if (!setting->spares && !setting->may_relaunch)
        fail("the job has neither spares nor a --dir, so it takes no orders; start it with either");
    char *path = text_format("%s" ORDERS_SUFFIX, control->record);
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0 || write(file, &order, sizeof order) != sizeof order)
        fail("cannot write the order to %s: %s", path, strerror(errno));
    off_t place = lseek(file, 0, SEEK_CUR) - (off_t)sizeof order;
    close(file);
    while (access_order(path, place, &order, sizeof order, false) && order.state == ORDER_PENDING &&
           control_look(control)) {
        if (is_overdue(control)) {
            access_order(path, place + (off_t)offsetof(struct order, state),
                         &(int32_t){ORDER_WITHDRAWN}, sizeof order.state, true);
            fail("the job has not answered within --timeout, so the order is withdrawn; it takes "
                 "orders only at the head of its loop");
        }
        poll(NULL, 0, NAP_MILLISECONDS);
    }
    free(path);
    if (order.state != ORDER_ANSWERED)
        fail("the job ended before it took the order");
    control_look(control);
    return order.answer;
}
