#include "checkpoint/snapshots.h"

#include "checkpoint/checkpoint.h"
#include "checkpoint/stopping.h"
#include "job/job.h"
#include "options/snapshots.h"
#include "state/image.h"
#include "state/ticks.h"
#include "state/type_map.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *directory;
static struct buffer iterations;
static uint64_t stop_at = UINT64_MAX;

void snapshots_start(void) {
    directory = getenv(SNAPSHOTS_VARIABLE);
    if (!directory)
        return;
    ticks_start();
    const char *stop = getenv(STOP_AT_VARIABLE);
    stop_at = stop ? strtoull(stop, NULL, 10) : stop_at;
    BUFFER_PUSH(&iterations, uint64_t, 0);
    for (char *at = getenv(SNAPSHOTS_AT_VARIABLE); at && *at; at += *at != '\0')
        BUFFER_PUSH(&iterations, uint64_t, strtoull(at, &at, 10));
}

bool snapshots_are_wanted(void) {
    return directory != NULL;
}

static uint64_t first_from(uint64_t least) {
    BUFFER_EACH(&iterations, const uint64_t, iteration)
        if (*iteration >= least)
            return *iteration;
    return UINT64_MAX;
}

uint64_t snapshots_next(void) {
    uint64_t next = first_from(schedule_iteration() + 1);
    return stop_at > schedule_iteration() && stop_at < next ? stop_at : next;
}

static void take(const struct resil_loop *loop, const struct buffer *roots, long long name) {
    const struct findings *findings = checkpoint_examine(loop, roots);
    if (problem_found(&findings->problem))
        report_fatal("%s", findings->problem.text);
    const struct anchors *anchors = &route_at(loop->route)->anchors;
    struct buffer head = {0}, image = {0}, path = {0};
    image_save(&image, roots, anchors, findings);
    type_map_write((struct landmarks){roots, &anchors->kept}, true);
    BUFFER_PUSH(&head, uint64_t, schedule_iteration());
    buffer_append_sized(&head, type_map_text().at, type_map_text().left);
    BUFFER_PUSH(&head, uint64_t, image.size);
    buffer_print(&path, SNAPSHOT_PATH_FORMAT, directory, job.rank, name);
    FILE *file = fopen(path.data, "we");
    if (!file || !fwrite(head.data, head.size, 1, file) ||
        !fwrite(image.data, image.size, 1, file) || fclose(file) != 0)
        report_fatal(
            "cannot write %s: %s; run `resil verify` in a directory with room, which every "
            "host can reach",
            path.data, strerror(errno));
    buffer_release(&path);
    buffer_release(&image);
    buffer_release(&head);
}

void snapshots_at_head(const struct resil_loop *loop, const struct buffer *roots) {
    if (schedule_iteration() >= stop_at)
        stopping_request();
    if (directory && first_from(schedule_iteration()) == schedule_iteration())
        take(loop, roots, (long long)schedule_iteration());
}

void snapshots_at_end(const struct resil_loop *loop, const struct buffer *roots) {
    if (directory)
        take(loop, roots, SNAPSHOT_AT_END);
}
