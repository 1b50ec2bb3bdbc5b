#include "values/stored.h"

#include "common/fail.h"
#include "state/image_layout.h"
#include "store/catalog.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct stored stored_open(const char *directory) {
    struct stored stored = {directory, {0}};
    struct buffer listings = {0};
    if (access(directory, R_OK) != 0)
        fail("cannot read %s: %s; give the --dir of a job", directory, strerror(errno));
    catalog_list(directory, &listings);
    BUFFER_EACH(&listings, const struct listing, listing)
        if (listing->standing == COMMITTED)
            BUFFER_PUSH(&stored.numbers, uint64_t, listing->number);
    buffer_release(&listings);
    if (!stored.numbers.size)
        fail("%s holds no checkpoint; give the --dir of a job", directory);
    return stored;
}

uint64_t stored_find(const struct stored *stored, const char *name) {
    const char *dash = name ? strrchr(name, '-') : NULL;
    BUFFER_EACH(&stored->numbers, const uint64_t, number)
        if (!name || *number == strtoull(dash ? dash + 1 : name, NULL, 10))
            return *number;
    fail("%s has no checkpoint '%s'; `resil inspect` lists them", stored->directory, name);
}

uint64_t stored_before(const struct stored *stored, uint64_t number) {
    BUFFER_EACH(&stored->numbers, const uint64_t, other)
        if (*other < number)
            return *other;
    return 0;
}

enum { NO_RECORD = -1, EVERY_RECORD = -2 };

// Leaves the last record that it has read in `parts`.
static struct stored_facts read_nodes(const struct stored *stored, uint64_t number, int64_t wanted,
                                      struct buffer parts[ARCHIVE_PARTS]) {
    struct stored_facts facts = {.header.nodes = 1};
    struct archive_head head = {0};
    struct buffer index = {0};
    uint64_t ranks = 0;
    for (uint32_t node = 0;
         node < facts.header.nodes && !problem_found(&facts.problem) &&
         archive_read_head(stored->directory, number, node, &head, &facts.problem);
         node++) {
        if (node &&
            (head.header.job != facts.header.job || head.header.launch != facts.header.launch))
            problem_set(&facts.problem, "its file node-%u is of another job or launch", node);
        facts.header = node ? facts.header : head.header;
        BUFFER_EACH(&head.slots, const struct archive_slot, slot) {
            ranks += slot->rank < head.header.ranks;
            facts.size += slot->size;
            facts.written += slot->stored;
            if (wanted == EVERY_RECORD || wanted == (int64_t)slot->rank)
                archive_read_record(stored->directory, &head.header, slot, parts, &index,
                                    &facts.problem);
        }
    }
    if (ranks < facts.header.ranks)
        problem_set(&facts.problem, "it has only %" PRIu64 " of its %u ranks", ranks,
                    facts.header.ranks);
    buffer_release(&index);
    buffer_release(&head.slots);
    return facts;
}

static void release_parts(struct buffer parts[ARCHIVE_PARTS]) {
    for (int part = 0; part < ARCHIVE_PARTS; part++)
        buffer_release(&parts[part]);
}

struct stored_facts stored_examine(const struct stored *stored, uint64_t number, bool reads_all) {
    struct buffer parts[ARCHIVE_PARTS] = {0};
    struct stored_facts facts =
        read_nodes(stored, number, reads_all ? EVERY_RECORD : NO_RECORD, parts);
    release_parts(parts);
    return facts;
}

void stored_view(const struct stored *stored, uint64_t number, int rank, struct view *view) {
    struct buffer parts[ARCHIVE_PARTS] = {0};
    struct stored_facts facts = read_nodes(stored, number, rank, parts);
    if (problem_found(&facts.problem))
        fail("cannot read checkpoint %" PRIu64 ": %s; name another with --checkpoint", number,
             facts.problem.text);
    if ((uint32_t)rank >= facts.header.ranks)
        fail("there is no rank %d; the job's are 0 to %u", rank, facts.header.ranks - 1);
    if (!view_open(view, &parts[PART_DESCRIPTION], &parts[PART_IMAGE], CHECKPOINT_HEADER_SIZE))
        fail("checkpoint %" PRIu64 " names no variables, so it can only be listed and checked",
             number);
    view->iteration = facts.header.iteration;
    release_parts(parts);
}
