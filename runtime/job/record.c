#include "job/record.h"

#include "base/context.h"
#include "base/report.h"
#include "state/files.h"
#include "store/catalog.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char prefix[PATH_MAX], shared_prefix[PATH_MAX];
static bool is_watched;

void record_locate(void) {
    const char *given = getenv(RECORD_VARIABLE), *name = getenv("PMIX_NAMESPACE");
    const char *directory = getenv("PMIX_SERVER_TMPDIR");
    is_watched = given;
    if (given) {
        snprintf(prefix, sizeof prefix, "%s/", given);
        snprintf(shared_prefix, sizeof shared_prefix, "%s", given);
        return;
    }
    if (directory && name)
        snprintf(prefix, sizeof prefix, "%s/resil-record-%s-", directory, name);
    char *here = files_absolute_path(".resil-");
    snprintf(shared_prefix, sizeof shared_prefix, "%s%s", here, name ? name : "job");
    free(here);
}

bool record_is_watched(void) {
    return is_watched;
}

bool record_is_link(const char *path) {
    char target[PATH_MAX] = "";
    const char *name = readlink(path, target, sizeof target - 1) > 0 ? strrchr(target, '/') : NULL;
    return name && strncmp(name + 1, RECORD_PREFIX, strlen(RECORD_PREFIX)) == 0;
}

void record_link(const char *directory, bool is_wanted) {
    struct path_text link = catalog_own_path(directory, RECORD_LINK, record_is_link);
    unlink(link.text);
    if (is_wanted && is_watched && symlink(shared_prefix, link.text) != 0)
        report_warning(false, "cannot make %s, so `resil status` needs the working directory",
                       link.text);
}

const char *record_prefix(void) {
    return prefix;
}

const char *record_shared_prefix(void) {
    return shared_prefix;
}

int record_open_own(const char *name, int flags) {
    IN_RUNTIME;
    static uint64_t host;
    host = host ? host : context_node();
    return record_file_open(prefix, name, host, flags | O_CREAT);
}

void record_read_file(const char *name, uint64_t number, void *bytes, size_t size) {
    IN_RUNTIME;
    record_file_read(prefix, name, number, bytes, size);
}

void record_write_file(const char *name, uint64_t number, const void *bytes, size_t size) {
    IN_RUNTIME;
    record_file_write(prefix, name, number, 0, bytes, size);
}

void record_read(size_t offset, void *bytes, size_t size) {
    IN_RUNTIME;
    record_header_read(prefix, offset, bytes, size);
}

void record_write(size_t offset, const void *bytes, size_t size) {
    IN_RUNTIME;
    record_header_write(prefix, offset, bytes, size);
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

const char *record_undo_log(int rank) {
    static char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s" RECORD_UNDO_SUFFIX, record_shared_prefix(), rank);
    return path;
}

void record_remove_undo_log(int rank) {
    char draft[PATH_MAX + 64];
    snprintf(draft, sizeof draft, "%s" UNDO_DRAFT_SUFFIX, record_undo_log(rank));
    unlink(draft);
    unlink(record_undo_log(rank));
}
