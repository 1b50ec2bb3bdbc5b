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

const char *record_shared_prefix(void) {
    return shared_prefix;
}

// NFS shows one node's writes to another only between a close and an open.
void record_read(size_t offset, void *bytes, size_t size) {
    IN_RUNTIME;
    memset(bytes, 0, size);
    int fd = open(record_path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    if (pread(fd, bytes, size, (off_t)offset) < 0)
        memset(bytes, 0, size);
    close(fd);
}

void record_write(size_t offset, const void *bytes, size_t size) {
    IN_RUNTIME;
    int fd = open(record_path, O_WRONLY | O_CLOEXEC | (is_watched ? 0 : O_CREAT), 0600);
    if (fd < 0)
        return;
    if (pwrite(fd, bytes, size, (off_t)offset) != (ssize_t)size)
        report_say("cannot write the job's record to %s", record_path);
    close(fd);
}

uint64_t record_read_number(size_t offset) {
    uint64_t number;
    record_read(offset, &number, sizeof number);
    return number;
}
