#include "store/tier.h"

#include "base/context.h"
#include "store/blocks.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static struct listing partial_of(const struct tier *tier) {
    return (struct listing){tier->request.header.number, PARTIAL};
}

// A resume must find all that the program had written by the checkpoint, even if the node goes
// down.
static void sync_outputs(const struct buffer *outputs) {
    for (size_t at = 0; at < outputs->size; at += strlen(outputs->data + at) + 1)
        catalog_sync(outputs->data + at);
}

static void check_hold(const struct tier *tier) {
    if (tier->check_hold)
        tier->check_hold();
}

static int write_records(struct tier *tier) {
    sync_outputs(&tier->outputs);
    for (int i = 0; i < tier->record_count; i++) {
        if (tier->before_write)
            tier->before_write();
        // A block may have lain in memory for weeks, and its file would get a fresh checksum.
        const struct archive_record *record = &tier->records[i];
        if (record->sums.left)
            blocks_require_sound(record->parts[PART_IMAGE], record->sums, record->rank);
        int error = archive_write(&tier->request, record, &tier->indices[i], &tier->receipts[i]);
        if (error)
            return error;
    }
    return 0;
}

// After the word to stop, NFS may still need a while to show another node's file.
static bool await_node(struct tier *tier, uint32_t node, struct archive_head *head,
                       int *last_looks) {
    enum { LAST_LOOKS = 4 };
    const char *directory = tier->directory.text;
    for (;;) {
        struct problem problem = {0};
        if (archive_read_head(directory, tier->request.header.number, node, head, &problem))
            return true;
        if (!catalog_has(directory, partial_of(tier)))
            return false;
        if (*last_looks > LAST_LOOKS)
            return problem_set(&tier->problem, "%s; every node must reach the directory",
                               problem.text);
        double pause = fmin(1, 1e-3 + (context_now() - tier->start) / 16);
        if (*last_looks)
            thread_sleep(fmin(pause, 0.25));
        *last_looks += *last_looks || thread_await_stop(&tier->thread, pause);
    }
}

static bool await_nodes(struct tier *tier) {
    struct archive_head head = {0};
    bool is_whole = true;
    int last_looks = 0;
    for (uint32_t i = 0; i < tier->request.header.nodes; i++) {
        if (!(is_whole = await_node(tier, i, &head, &last_looks)))
            break;
        BUFFER_EACH(&head.slots, const struct archive_slot, slot) {
            tier->size += slot->size;
            tier->stored += slot->stored;
        }
    }
    buffer_release(&head.slots);
    return is_whole;
}

static int commit(struct tier *tier) {
    const char *directory = tier->directory.text;
    struct listing partial = partial_of(tier);
    // A slot can be seen here before its writer has synced it.
    int error = catalog_sync(catalog_node_path(directory, partial, tier->request.header.node).text);
    if (!error)
        error = catalog_sync(catalog_path(directory, partial).text);
    if (!error && tier->before_commit)
        tier->before_commit();
    check_hold(tier);
    if (!error)
        error = catalog_move(directory, partial, COMMITTED);
    return error ? error : catalog_sync(directory);
}

static void work(void *argument) {
    struct tier *tier = argument;
    int error = write_records(tier);
    tier->seconds = context_now() - tier->start;
    tier->error = error;
    tier->is_written = true;
    sem_post(&tier->written);
    if (!error && !tier->commits)
        return;
    tier->is_committed = !error && await_nodes(tier) &&
                         (!tier->may_commit || tier->may_commit(tier)) && !(error = commit(tier));
    tier->error = error;
    check_hold(tier);
    // The program may need the room.
    if (!tier->is_committed && catalog_move(tier->directory.text, partial_of(tier), REMOVED) == 0)
        catalog_remove(tier->directory.text,
                       (struct listing){tier->request.header.number, REMOVED});
    if (tier->on_outcome)
        tier->on_outcome(tier);
    check_hold(tier);
    if (tier->is_committed)
        tier->oldest = catalog_prune(tier->directory.text, tier->keep);
}

void tier_start(struct tier *tier) {
    tier->request.directory = tier->directory.text;
    tier->is_written = tier->is_committed = false;
    tier->error = 0;
    tier->size = tier->stored = 0;
    tier->problem.text[0] = '\0';
    tier->start = context_now();
    sem_init(&tier->written, 0, 0);
    thread_start(&tier->thread, work, tier);
}

void tier_await_writing(struct tier *tier) {
    while (tier->thread.is_running && !tier->is_written)
        sem_wait(&tier->written);
}

void tier_stop(struct tier *tier) {
    if (!tier->thread.is_running)
        return;
    thread_stop(&tier->thread);
    sem_destroy(&tier->written);
}

void tier_build_on_last(struct tier *tier, const uint64_t borrowed[ARCHIVE_LENDERS]) {
    uint64_t *lenders = tier->request.lenders;
    int least = 0;
    for (int i = 0; i < ARCHIVE_LENDERS; i++) {
        lenders[i] = borrowed[i] ? lenders[i] : 0;
        least = borrowed[i] < borrowed[least] ? i : least;
    }
    lenders[least] = tier->request.header.number;
    for (int i = 0; i < TIER_RECORDS; i++)
        buffer_swap(&tier->indices[i], &tier->receipts[i].index);
}

void tier_forget_lenders(struct tier *tier) {
    memset(tier->request.lenders, 0, sizeof tier->request.lenders);
}
