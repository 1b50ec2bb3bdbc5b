#include "cli/delivery.h"

#include "cli/record.h"
#include "common/fail.h"
#include "common/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct delivery delivery_create(const char *record, const char *directory, struct filter *filter) {
    struct delivery delivery = {.record = record, .filter = filter};
    if (!directory)
        return delivery;
    delivery.unfinished_path = text_format("%s/.resil-unfinished-lines", directory);
    struct bytes lines = {0};
    lines.data = text_read_file(delivery.unfinished_path, &lines.size);
    if (lines.data)
        filter_inherit_unfinished(filter, &lines);
    free(lines.data);
    return delivery;
}

void delivery_open(struct delivery *delivery) {
    delivery->undelivered = 1;
    delivery->overdue = 0;
    RECORD_SET(delivery->record, output_awaited, 0);
    RECORD_SET(delivery->record, output_undelivered, delivery->undelivered);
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
static bool make_durable(const struct delivery *delivery) {
    fdatasync(STDOUT_FILENO);
    if (RECORD_GET(delivery->record, has_lost_lock))
        return true;
    struct bytes lines = {0};
    filter_list_unfinished(delivery->filter, &lines);
    bool is_kept = lines.size == 0 || replace_file(delivery->unfinished_path, &lines);
    if (lines.size == 0)
        unlink(delivery->unfinished_path);
    bytes_free(&lines);
    return is_kept;
}

// A script may send a rank's output elsewhere, and its markers with it.
static void look_for_silent_ranks(struct delivery *delivery) {
    uint64_t awaited = RECORD_GET(delivery->record, output_awaited);
    if (delivery->overdue >= delivery->undelivered)
        filter_excuse_ranks_before(delivery->filter, delivery->overdue);
    delivery->overdue = awaited;
}

void delivery_confirm(struct delivery *delivery, double idle_seconds) {
    delivery->idle_seconds += idle_seconds;
    if (delivery->idle_seconds >= FILTER_PATIENCE_SECONDS / 2.0) {
        delivery->idle_seconds = 0;
        look_for_silent_ranks(delivery);
    }
    uint64_t undelivered = filter_first_unmarked(delivery->filter);
    if (undelivered == delivery->undelivered)
        return;
    delivery->undelivered = undelivered;
    if (delivery->unfinished_path && !make_durable(delivery) && !delivery->has_warned) {
        delivery->has_warned = true;
        say("cannot write %s: %s; if `resil run` is killed, the start of a line may be lost",
            delivery->unfinished_path, strerror(errno));
    }
    delivery->has_confirmed = true;
    RECORD_SET(delivery->record, output_undelivered, undelivered);
}

// A run that was refused, or has lost its lock, leaves the file to the run that resumes.
void delivery_finish(struct delivery *delivery) {
    if (delivery->unfinished_path && delivery->has_confirmed &&
        !RECORD_GET(delivery->record, has_lost_lock))
        unlink(delivery->unfinished_path);
    free(delivery->unfinished_path);
}
