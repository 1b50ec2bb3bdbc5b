#include "supervisor/output_ack.h"

#include "common/fail.h"
#include "common/text.h"
#include "supervisor/record.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct output_ack output_ack_create(const char *record, const char *directory,
                                    struct filter *filter) {
    struct output_ack ack = {.record = record, .filter = filter};
    if (!directory)
        return ack;
    ack.unfinished_path = text_format("%s/.resil-unfinished-lines", directory);
    struct bytes lines = {0};
    lines.data = text_read_file(ack.unfinished_path, &lines.size);
    if (lines.data)
        filter_inherit_unfinished(filter, &lines);
    free(lines.data);
    return ack;
}

void output_ack_open(struct output_ack *ack) {
    ack->undelivered = 1;
    ack->overdue = 0;
    RECORD_SET(ack->record, output_awaited, 0);
    RECORD_SET(ack->record, output_undelivered, ack->undelivered);
}

static bool replace_file(const char *path, const struct bytes *contents) {
    char *draft = text_format("%s.partial", path);
    FILE *file = fopen(draft, "we");
    bool is_written = file && fwrite(contents->data, contents->size, 1, file) == 1 &&
                      fflush(file) == 0 && fdatasync(fileno(file)) == 0;
    is_written = file && fclose(file) == 0 && is_written && rename(draft, path) == 0;
    if (!is_written)
        unlink(draft);
    free(draft);
    return is_written;
}

// The host may go down. A pipe or a terminal cannot be synced, and needs no more.
static bool make_durable(const struct output_ack *ack) {
    fdatasync(STDOUT_FILENO);
    if (RECORD_GET(ack->record, has_lost_lock))
        return true;
    struct bytes lines = {0};
    filter_list_unfinished(ack->filter, &lines);
    bool is_kept = lines.size == 0 || replace_file(ack->unfinished_path, &lines);
    if (lines.size == 0)
        unlink(ack->unfinished_path);
    bytes_free(&lines);
    return is_kept;
}

// A script may send a rank's output elsewhere, and its markers with it.
static void look_for_silent_ranks(struct output_ack *ack) {
    uint64_t awaited = RECORD_GET(ack->record, output_awaited);
    if (ack->overdue >= ack->undelivered)
        filter_excuse_ranks_before(ack->filter, ack->overdue);
    ack->overdue = awaited;
}

void output_ack_confirm(struct output_ack *ack, double idle_seconds) {
    ack->idle_seconds += idle_seconds;
    if (ack->idle_seconds >= FILTER_PATIENCE_SECONDS / 2.0) {
        ack->idle_seconds = 0;
        look_for_silent_ranks(ack);
    }
    uint64_t undelivered = filter_first_unmarked(ack->filter);
    if (undelivered == ack->undelivered)
        return;
    ack->undelivered = undelivered;
    if (ack->unfinished_path && !make_durable(ack) && !ack->has_warned) {
        ack->has_warned = true;
        say("cannot write %s: %s; if `resil run` is killed, the start of a line may be lost",
            ack->unfinished_path, strerror(errno));
    }
    ack->has_confirmed = true;
    RECORD_SET(ack->record, output_undelivered, undelivered);
}

// A run that was refused, or has lost its lock, leaves the file to the run that resumes.
void output_ack_finish(struct output_ack *ack) {
    if (ack->unfinished_path && ack->has_confirmed && !RECORD_GET(ack->record, has_lost_lock))
        unlink(ack->unfinished_path);
    free(ack->unfinished_path);
}
