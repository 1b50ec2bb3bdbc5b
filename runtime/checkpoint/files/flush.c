#include "checkpoint/files/flush.h"

#include "base/context.h"
#include "checkpoint/checkpoint.h"
#include "checkpoint/files/directory.h"
#include "checkpoint/files/parity_records.h"
#include "checkpoint/redundancy/redundancy.h"
#include "checkpoint/snapshots.h"
#include "files/provider.h"
#include "files/undo.h"
#include "files/write_guard.h"
#include "job/kills.h"
#include "job/output.h"
#include "job/record.h"
#include "state/description.h"
#include "state/symbol_map.h"
#include "state/type_map.h"
#include "store/cache.h"
#include "store/tier.h"
#include "ulfm/process_map.h"
#include "ulfm/team.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

// The bytes of a record that no cache holds.
struct labels {
    struct buffer description, symbol_map, cuts, sums;
};

// The flags are the same on all ranks.
struct lane {
    struct tier tier;
    const char *name;
    bool is_chosen;    // for the checkpoint that is being taken
    bool is_unsettled; // the ranks have yet to agree on how its last write went
    bool has_warned;
    bool has_failed; // in its last write
    int folder_error;
    uint64_t newest, oldest;
    struct labels labels[TIER_RECORDS];
};

struct flush_count flush_count;

static struct lane shared = {.name = "shared"}, on_node = {.name = "local"};
static struct lane *const lanes[] = {&on_node, &shared};
static int are_nodes_in_memory; // any node's files; the ranks must agree, since collectives follow
static struct buffer retired;   // images that left the cache while being written

#define EACH_LANE(lane)                                                                            \
    for (struct lane *const *each = lanes, *(lane); each < lanes + 2 && ((lane) = *each); each++)

bool flush_is_possible(void) {
    return directory.is_used && directory.is_writable;
}

bool flush_needs_held_copy(void) {
    return flush_is_possible() && settings.local_dir && nodes.count > 1;
}

// The folder may have yet to be made.
static bool is_local_dir_in_memory(void) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", settings.local_dir);
    struct statfs system = {0};
    for (char *slash; statfs(path, &system) != 0 && (slash = strrchr(path, '/'));)
        *slash = '\0';
    return system.f_type == TMPFS_MAGIC;
}

static bool may_hold_state_once(void) {
    return !settings.spares && settings.local_dir;
}

// Without spares nothing goes back to an image. Where the node's files lie in memory too, they are
// then all that holds the state: two checkpoints, which borrow from no third.
bool flush_holds_state_once(void) {
    return may_hold_state_once() && are_nodes_in_memory;
}

size_t flush_bytes_in_memory(void) {
    size_t bytes = 0;
    for (int i = 0; flush_holds_state_once() && i < on_node.tier.record_count; i++)
        bytes += on_node.is_unsettled ? 0 : on_node.tier.receipts[i].stored;
    return bytes;
}

// The next checkpoint then builds on nothing in the image.
static void give_up_image(struct copy *copy) {
    buffer_unpin(&copy->image);
    copy->sums.size = 0;
}

void flush_discard_images(void) {
    if (!may_hold_state_once() || !is_local_dir_in_memory())
        return;
    struct copy *copies[] = {cache_find(&caches.own, caches.epoch),
                             cache_find(&caches.held, caches.epoch)};
    for (size_t i = 0; i < TIER_RECORDS; i++)
        if (copies[i]) {
            give_up_image(copies[i]);
            buffer_discard(copies[i]->image.data + sizeof(struct checkpoint_header),
                           copies[i]->image.data + copies[i]->image.size);
        }
}

static struct lane *first_lane(void) {
    return settings.local_dir ? &on_node : &shared;
}

static int error_of(const struct lane *lane) {
    return lane->folder_error ? lane->folder_error : lane->tier.error;
}

// A writer that fails removes the folder, and the others then find it gone.
static bool knows_cause(const struct lane *lane) {
    return lane->folder_error || (lane->tier.error && lane->tier.error != ENOENT);
}

static void warn_of_failure(const struct lane *lane) {
    const struct tier *tier = &lane->tier;
    report_warning(!lane->has_warned,
                   "cannot write checkpoint %" PRIu64 " to %s: %s; the job goes on, and the "
                   "checkpoints before it stay",
                   tier->request.header.number, tier->directory.text,
                   error_of(lane)                  ? strerror(error_of(lane))
                   : problem_found(&tier->problem) ? tier->problem.text
                                                   : "its folder has gone");
}

// In the background. The ranks may not meet again for long, so rank 0 does not wait with bad news.
static void report_outcome(struct tier *tier) {
    const struct lane *lane = tier == &on_node.tier ? &on_node : &shared;
    const struct archive_header *header = &tier->request.header;
    if (job.rank == 0 && knows_cause(lane))
        warn_of_failure(lane);
    if (job.rank == 0 && !tier->is_committed)
        RECORD_SET(not_filed, header->number);
    if (job.rank != 0 || !tier->is_committed)
        return;
    if (header->number > RECORD_GET(filed)) {
        RECORD_SET(filed_iteration, header->iteration);
        RECORD_SET(filed, header->number);
    }
    if (header->iteration > RECORD_GET(furthest))
        RECORD_SET(furthest, header->iteration);
    double seconds = context_now() - tier->start;
    report_event(
        EVENT_FILE,
        "\"checkpoint\":%" PRIu64 ",\"iteration\":%" PRIu64 ",\"tier\":\"%s\",\"bytes\":%" PRIu64
        ",\"written\":%" PRIu64 ",\"seconds\":" SECONDS_FORMAT,
        header->number, header->iteration, lane->name, tier->size, tier->stored, IN_PARTS(seconds));
}

static bool agree_on_outcome(struct lane *lane, const uint64_t borrowed[ARCHIVE_LENDERS]) {
    struct tier *tier = &lane->tier;
    bool has_failed = tier->error || (tier->commits && !tier->is_committed);
    int speaker;
    int64_t oldest = tier->commits ? (int64_t)tier->oldest : INT64_MAX;
    if (!team_elect(has_failed ? !knows_cause(lane) : NO_CLAIM, &speaker) ||
        PMPI_Allreduce(MPI_IN_PLACE, &oldest, 1, MPI_INT64_T, MPI_MIN, team.ranks) != MPI_SUCCESS)
        return false;
    // report_outcome has spoken for rank 0.
    if (speaker == job.rank && !(job.rank == 0 && knows_cause(lane)))
        warn_of_failure(lane);
    lane->has_failed = lane->has_warned = speaker != NO_RANK;
    lane->is_unsettled = false;
    if (lane->has_warned)
        return true;
    lane->newest = tier->request.header.number;
    lane->oldest = (uint64_t)oldest;
    tier_build_on_last(tier, borrowed);
    return true;
}

static bool settle(struct lane *lane, bool waits) {
    struct tier *tier = &lane->tier;
    if (!lane->is_unsettled)
        return true;
    if (waits)
        tier_await_writing(tier);
    struct {
        uint64_t writing, borrowed[ARCHIVE_LENDERS];
    } sums = {.writing = !tier->is_written};
    for (int record = 0; !sums.writing && record < tier->record_count; record++)
        for (int i = 0; i < ARCHIVE_LENDERS; i++)
            sums.borrowed[i] += tier->receipts[record].borrowed[i];
    if (PMPI_Allreduce(MPI_IN_PLACE, &sums, 1 + ARCHIVE_LENDERS, MPI_UINT64_T, MPI_SUM,
                       team.ranks) != MPI_SUCCESS)
        return false;
    if (sums.writing)
        return true;
    tier_stop(tier);
    return agree_on_outcome(lane, sums.borrowed);
}

static bool is_reading(const struct lane *lane, const struct buffer *bytes) {
    const struct tier *tier = &lane->tier;
    for (int i = 0; tier->thread.is_running && !tier->is_written && i < tier->record_count; i++)
        for (enum archive_part part = PART_LOG; part <= PART_IMAGE; part++)
            if (bytes->data && tier->records[i].parts[part].at == bytes->data)
                return true;
    return false;
}

void flush_let_go(struct copy *copy) {
    struct buffer *image = &copy->image;
    // Who asks for this would rather wait than have one more image.
    if (settings.transfer == TRANSFER_LEAN)
        flush_await(image);
    size_t left = 0;
    BUFFER_EACH(&retired, struct buffer, old) {
        if (is_reading(&on_node, old) || is_reading(&shared, old))
            *BUFFER_AT(&retired, struct buffer, left++) = *old;
        else
            buffer_release(old);
    }
    retired.size = left * sizeof(struct buffer);
    if (is_reading(&on_node, image) || is_reading(&shared, image)) {
        buffer_append(&retired, image, sizeof *image);
        *image = (struct buffer)IMAGE_BUFFER;
        copy->sums.size = 0;
    }
}

void flush_await(const struct buffer *bytes) {
    EACH_LANE(lane)
    if (is_reading(lane, bytes))
        tier_await_writing(&lane->tier);
}

bool flush_make_room(bool is_last) {
    guard_write();
    EACH_LANE(lane)
    if (!settle(lane, is_last || lane == first_lane()))
        return false;

    // Every node has the last checkpoint, so none needs the one before.
    if (flush_holds_state_once() && !on_node.has_failed && nodes.index_here == 0) {
        directory_check_hold();
        catalog_prune(directory_on_node(directory.found.job).text, 1);
    }
    // This also ends the pruning before any rank asks how much memory is free.
    if (may_hold_state_once()) {
        int is_here = is_local_dir_in_memory();
        if (PMPI_Allreduce(&is_here, &are_nodes_in_memory, 1, MPI_INT, MPI_LOR, team.ranks) !=
            MPI_SUCCESS)
            return false;
    }

    uint64_t number = flush_count.highest + 1, flushed = flush_count.flushed;
    on_node.is_chosen = settings.local_dir;
    shared.is_chosen =
        !shared.is_unsettled && (!on_node.is_chosen || on_node.has_failed || is_last || !flushed ||
                                 number >= flushed + (uint64_t)settings.flush_every);
    if (!snapshots_are_wanted())
        undo_trim(on_node.newest && on_node.oldest < shared.oldest ? on_node.oldest
                                                                   : shared.oldest);
    return true;
}

bool flush_leave_nodes(void) {
    if (!settle(&on_node, true) || !settle(&shared, true))
        return false;
    if (nodes.index_here == 0)
        directory_remove_on_node(directory.found.job);
    settings.local_dir = NULL;
    on_node.is_chosen = false;
    on_node.newest = 0;
    shared.is_chosen = true;
    cache_release(&caches.held);
    return true;
}

static void assign(struct buffer *buffer, struct reader bytes) {
    buffer->size = 0;
    buffer_append(buffer, bytes.at, bytes.left);
}

static uint64_t slot_of(int which) {
    return (uint64_t)which * (uint64_t)nodes.ranks_here + (uint64_t)nodes.index_here;
}

static void set_record(struct lane *lane, int which, int rank, const struct copy *copy,
                       const struct buffer *log) {
    struct labels *labels = &lane->labels[which];
    assign(&labels->sums, reader_of(&copy->sums));
    labels->cuts.size = 0;
    image_find_cuts(checkpoint_image_in(&copy->image), copy->image.data, ARCHIVE_CHUNK_LIMIT,
                    &labels->cuts);
    lane->tier.records[which] = (struct archive_record){
        .rank = rank,
        .slot = slot_of(which),
        .parts = {reader_of(&labels->description), reader_of(&labels->symbol_map), reader_of(log),
                  reader_of(&copy->image)},
        .cuts = reader_of(&labels->cuts),
        .sums = reader_of(&labels->sums)};
    lane->tier.record_count = which + 1;
}

static void kill_while_writing(void) {
    kills_at(POINT_WRITE);
}

static void kill_before_rename(void) {
    kills_at(POINT_RENAME);
}

// Each node's own directory is a job of one node, as far as the files go.
static void set_request(struct lane *lane, uint64_t iteration) {
    struct tier *tier = &lane->tier;
    bool is_on_node = lane == &on_node;
    tier->directory = is_on_node ? directory_on_node(directory.found.job) : directory.path;
    // One node may be a checkpoint ahead of another.
    tier->keep = is_on_node && (settings.keep < 2 || flush_holds_state_once()) ? 2 : settings.keep;
    tier->before_write = guard_write;
    tier->check_hold = directory_check_hold;
    tier->may_commit = output_await_delivery;
    tier->before_commit = kill_before_rename;
    tier->on_outcome = report_outcome;
    tier->commits = is_on_node ? nodes.index_here == 0 : job.rank == 0;
    tier->request.compresses = settings.compress;
    tier->request.midway = kill_while_writing;
    tier->request.header =
        (struct archive_header){.ranks = (uint32_t)job.size,
                                .nodes = is_on_node ? 1 : (uint32_t)nodes.count,
                                .node = is_on_node ? 0 : (uint32_t)nodes.own,
                                .slots = (uint64_t)tier->record_count * (uint64_t)nodes.ranks_here,
                                .job = directory.found.job,
                                .launch = directory.launch,
                                .number = flush_count.highest + 1,
                                .iteration = iteration};
    tier->outputs.size = 0;
    files_list_written(&tier->outputs);
    undo_list_changed(&tier->outputs);
    struct listing partial = {tier->request.header.number, PARTIAL};
    lane->folder_error = tier->commits ? catalog_create(tier->directory.text, partial) : 0;
}

static void await_node_and_guard(void) {
    static const double nap_seconds = 1e-3;
    while (!on_node.tier.is_written)
        thread_sleep(nap_seconds);
    guard_write();
}

// The shared directory is the slower, so it reads this rank's image last.
static void consume_images(void) {
    tier_forget_lenders(&on_node.tier);
    (shared.is_chosen ? &shared : &on_node)->tier.records[0].kept_bytes =
        sizeof(struct checkpoint_header);
    if (shared.is_chosen)
        shared.tier.before_write = await_node_and_guard;
    give_up_image(cache_find(&caches.own, caches.epoch));
    if (on_node.tier.record_count < TIER_RECORDS)
        return;
    on_node.tier.records[1].kept_bytes = sizeof(struct checkpoint_header);
    give_up_image(cache_find(&caches.held, caches.epoch));
}

static bool fetch_held_labels(void) {
    struct labels *own = &on_node.labels[0], *of_held = &on_node.labels[1];
    int partner = redundancy.neighbours.partner, held_rank = redundancy.neighbours.held_rank;
    of_held->description.size = of_held->symbol_map.size = 0;
    return team_exchange(reader_of(&own->description), partner, &of_held->description, held_rank) &&
           team_exchange(reader_of(&own->symbol_map), partner, &of_held->symbol_map, held_rank);
}

static bool add_held_record(const struct copy *held) {
    if (!redundancy.groups.count) {
        if (!fetch_held_labels())
            return false;
        set_record(&on_node, 1, redundancy.neighbours.held_rank, held, &caches.held.log);
        return true;
    }
    struct archive_record *record = &on_node.tier.records[on_node.tier.record_count++];
    *record = (struct archive_record){.rank = job.size + job.rank, .slot = slot_of(1)};
    return parity_record_make(&on_node.tier.records[0], held, record->parts);
}

static void explain(struct reader image, void *unused) {
    (void)unused;
    image_each_location(image, &symbol_map_collector);
}

static void explain_initial_state(struct reader initial, void *unused) {
    (void)unused;
    initial_each_location(initial, &symbol_map_collector);
}

bool flush_prepare(const struct copy *own, const struct copy *held, uint64_t iteration) {
    routes_each_image(&caches.own.log, explain, NULL);
    routes_each_initial_state(&caches.own.log, explain_initial_state, NULL);
    explain(checkpoint_image_in(&own->image), NULL);
    EACH_LANE(lane) {
        if (!lane->is_chosen)
            continue;
        assign(&lane->labels[0].description, description_text());
        buffer_append(&lane->labels[0].description, type_map_text().at, type_map_text().left);
        assign(&lane->labels[0].symbol_map, symbol_map_bytes());
        set_record(lane, 0, job.rank, own, &caches.own.log);
        // On a single node, a second copy would be lost with the first.
        if (lane == &on_node && nodes.count > 1 && !add_held_record(held))
            return false;
        set_request(lane, iteration);
    }
    output_mark_filed(job.rank, flush_count.highest + 1);
    return true;
}

void flush_start(void) {
    flush_count.current = ++flush_count.highest;
    if (shared.is_chosen)
        flush_count.flushed = flush_count.current;
    if (flush_holds_state_once())
        consume_images();
    EACH_LANE(lane)
    if (lane->is_chosen) {
        lane->is_unsettled = true;
        tier_start(&lane->tier);
    }
}

bool flush_finish(uint64_t *newest) {
    bool is_settled = settle(&on_node, true) && settle(&shared, true);
    *newest = shared.newest;
    return is_settled;
}

double flush_seconds(void) {
    const struct tier *tier = &first_lane()->tier;
    double so_far = tier->thread.is_running && !tier->is_written ? context_now() - tier->start : 0;
    return so_far > tier->seconds ? so_far : tier->seconds;
}

void flush_build_on(uint64_t number, struct buffer *index) {
    shared.newest = number;
    buffer_swap(&shared.tier.indices[0], index);
    uint64_t *lenders = shared.tier.request.lenders;
    lenders[0] = number;
    BUFFER_EACH(&shared.tier.indices[0], const struct archive_chunk, chunk)
        for (int i = 0; i < ARCHIVE_LENDERS && lenders[i] != chunk->number; i++)
            if (!lenders[i]) {
                lenders[i] = chunk->number;
                break;
            }
}

void flush_interrupt(void) {
    EACH_LANE(lane)
    tier_await_writing(&lane->tier);
}

static uint64_t greater(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

// Ranks may have seen different ends of the last write, so nothing is built on it.
void flush_rejoin(struct flush_count other) {
    EACH_LANE(lane) {
        tier_stop(&lane->tier);
        tier_forget_lenders(&lane->tier);
        lane->is_unsettled = lane->has_failed = false;
    }

    flush_count = (struct flush_count){greater(flush_count.current, other.current),
                                       greater(flush_count.highest, other.highest),
                                       greater(flush_count.flushed, other.flushed)};
}
