#include "commands/control.h"

#include "base/clock.h"
#include "commands/flags.h"
#include "common/fail.h"
#include "common/network.h"
#include "common/text.h"
#include "store/catalog.h"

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
    return setting->pid > 0 && record_exists(record) &&
           (strncmp(network_own_name(), setting->host, sizeof setting->host) != 0 ||
            kill(setting->pid, 0) == 0);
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
    struct record_header header = is_own ? record_read_header(record) : (struct record_header){0};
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

static bool look(struct control *control) {
    struct record_header header = record_read_header(control->record);
    if (!is_running(control->record, &header.setting))
        return false;
    control->header = header;
    free(control->roster.entries);
    control->roster = record_read_roster(control->record);
    return true;
}

void control_open(struct control *control) {
    const char *dir = control->dir ? control->dir : ".";
    control->start = clock_now();
    catalog_refresh(dir);
    DIR *entries = opendir(dir);
    if (!entries)
        fail("cannot read %s: %s; give the --dir of a job of your own, or its working directory",
             dir, strerror(errno));
    struct search search = {0};
    consider(&search, dir, RECORD_LINK);
    consider(&search, dir, RECORD_LINK SECOND_NAME_SUFFIX);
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
    look(control);
}

void control_close(struct control *control) {
    free(control->roster.entries);
    free(control->record);
}

static bool is_overdue(const struct control *control) {
    return control->patience > 0 && clock_now() - control->start > control->patience;
}

bool control_wait(struct control *control, const char *awaited) {
    if (is_overdue(control))
        fail("--timeout has passed while waiting for %s; the job goes on with it", awaited);
    poll(NULL, 0, NAP_MILLISECONDS);
    return look(control);
}

// Returns the order's number.
static uint64_t give_order(const struct control *control, const char *prefix, struct order order) {
    uint64_t index = control->header.orders_taken;
    int claim;
    while ((claim = record_file_open(prefix, CLAIM_PREFIX, index, O_WRONLY | O_CREAT | O_EXCL)) <
               0 &&
           errno == EEXIST)
        index++;
    if (claim < 0 || close(claim) != 0 ||
        !record_file_write(prefix, ORDER_PREFIX, index, 0, &order, sizeof order))
        fail("cannot write the order to %s: %s", control->record, strerror(errno));
    return index;
}

struct answer control_order(struct control *control, struct order order) {
    const struct setting *setting = &control->header.setting;
    if (!setting->spares && !setting->may_relaunch)
        fail("the job has neither spares nor a --dir, so it takes no orders; start it with either");
    char *prefix = record_prefix(control->record);
    uint64_t index = give_order(control, prefix, order);
    struct answer answer = {0};
    while (!answer.is_given && look(control)) {
        if (is_overdue(control)) {
            order.is_withdrawn = true;
            record_file_write(prefix, ORDER_PREFIX, index, 0, &order, sizeof order);
            fail("the job has not answered within --timeout, so the order is withdrawn; it takes "
                 "orders only at the head of its loop");
        }
        poll(NULL, 0, NAP_MILLISECONDS);
        record_file_read(prefix, ANSWER_PREFIX, index, &answer, sizeof answer);
    }
    free(prefix);
    if (!answer.is_given)
        fail("the job ended before it took the order");
    look(control);
    return answer;
}
