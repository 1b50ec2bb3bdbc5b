#include "recover/record.h"

#include "base/context.h"
#include "base/report.h"
#include "state/files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char record_path[PATH_MAX], shared_prefix[PATH_MAX];
static bool is_watched;

void record_locate(void) {
    const char *given = getenv(RECORD_VARIABLE), *name = getenv("PMIX_NAMESPACE");
    const char *directory = getenv("PMIX_SERVER_TMPDIR");
    is_watched = given;
    if (given) {
        snprintf(record_path, sizeof record_path, "%s", given);
        snprintf(shared_prefix, sizeof shared_prefix, "%s", given);
        return;
    }
    if (directory && name)
        snprintf(record_path, sizeof record_path, "%s/resil-record-%s", directory, name);
    char *here = files_absolute_path(".resil-");
    snprintf(shared_prefix, sizeof shared_prefix, "%s%s", here, name ? name : "job");
    free(here);
}

bool record_is_watched(void) {
    return is_watched;
}

void record_link(const char *directory, bool is_wanted) {
    char link[PATH_MAX + sizeof RECORD_LINK];
    snprintf(link, sizeof link, "%s/" RECORD_LINK, directory);
    unlink(link);
    if (is_wanted && is_watched && symlink(record_path, link) != 0)
        report_warning(false, "cannot make %s, so `resil status` needs the working directory",
                       link);
}

const char *record_shared_prefix(void) {
    return shared_prefix;
}

// Not snprintf, which a signal handler may not call.
static int open_beside(const char *suffix, int flags) {
    char path[sizeof record_path + sizeof ROSTER_SUFFIX + sizeof ORDERS_SUFFIX];
    stpcpy(stpcpy(path, record_path), suffix);
    return *suffix && !is_watched ? -1 : open(path, flags | O_CLOEXEC, 0600);
}

// NFS shows one node's writes to another only between a close and an open.
void record_read_beside(const char *suffix, size_t offset, void *bytes, size_t size) {
    IN_RUNTIME;
    int fd = open_beside(suffix, O_RDONLY);
    memset(bytes, 0, size);
    if (fd < 0)
        return;
    if (pread(fd, bytes, size, (off_t)offset) < 0)
        memset(bytes, 0, size);
    close(fd);
}

void record_write_beside(const char *suffix, size_t offset, const void *bytes, size_t size) {
    IN_RUNTIME;
    int fd = open_beside(suffix, O_WRONLY | (is_watched ? 0 : O_CREAT));
    if (fd < 0)
        return;
    if (pwrite(fd, bytes, size, (off_t)offset) != (ssize_t)size && !*suffix)
        report_say("cannot write the job's record to %s", record_path);
    close(fd);
}

uint64_t record_read_number(size_t offset) {
    uint64_t number;
    record_read(offset, &number, sizeof number);
    return number;
}

void record_add_totals(struct totals more) {
    struct totals sum;
    record_read(offsetof(struct record_header, totals), &sum, sizeof sum);
    sum.checkpoints += more.checkpoints;
    sum.checkpoint_seconds += more.checkpoint_seconds;
    sum.recoveries += more.recoveries;
    sum.moves += more.moves;
    record_write(offsetof(struct record_header, totals), &sum, sizeof sum);
}
