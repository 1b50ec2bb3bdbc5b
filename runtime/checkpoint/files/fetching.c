#include "checkpoint/files/fetching.h"

#include "checkpoint/files/directory.h"
#include "job/ending.h"
#include "ulfm/process_map.h"
#include "ulfm/team.h"

#include <inttypes.h>
#include <stdlib.h>

enum { NOBODY = INT_MAX };

void fetching_check(int mpi_error) {
    if (mpi_error != MPI_SUCCESS)
        ending_give_up(1,
                       "a process died while the job was opening its checkpoints; start it again");
}

int64_t fetching_greatest(int64_t own) {
    fetching_check(PMPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT64_T, MPI_MAX, team.ranks));
    return own;
}

bool fetching_elect(struct problem *problem) {
    int first = NO_RANK;
    fetching_require(team_elect(problem_found(problem) ? 0 : NO_CLAIM, &first));
    if (first != job.rank)
        problem->text[0] = '\0';
    return first != NO_RANK;
}

void fetching_refuse(uint64_t number, struct problem *difference) {
    if (!fetching_elect(difference))
        return;
    if (problem_found(difference))
        report_fatal("checkpoint %" PRIu64 " in %s does not fit this job; %s. The files stay: run "
                     "the job as it was, give it another --dir, or start over with --fresh",
                     number, directory.path.text, difference->text);
    fetching_check(PMPI_Barrier(team.ranks));
}

void fetched_release(struct fetched *record) {
    for (enum archive_part part = 0; part < ARCHIVE_PARTS; part++)
        buffer_release(&record->parts[part]);
    buffer_release(&record->index);
}

// `header` is all zeros on a rank that has seen none.
static void check_rank_count(uint64_t number, const struct archive_header *header) {
    struct problem difference = {0};
    if (header->ranks && header->ranks != (uint32_t)job.size)
        problem_set(&difference, "the number of ranks: %" PRIu32 " then, and %d now", header->ranks,
                    job.size);
    fetching_refuse(number, &difference);
}

static bool report_fault(uint64_t number, struct problem *fault) {
    bool found = fetching_elect(fault);
    if (problem_found(fault))
        report_warning(true, "checkpoint %" PRIu64 ": %s", number, fault->text);
    fault->text[0] = '\0';
    return found;
}

static int *new_offers(void) {
    int *offers = checked_calloc((size_t)job.size, sizeof *offers);
    for (int rank = 0; rank < job.size; rank++)
        offers[rank] = NOBODY;
    return offers;
}

// Returns the lowest rank that has no offer, or NOBODY.
static int pool_offers(int *offers) {
    fetching_check(PMPI_Allreduce(MPI_IN_PLACE, offers, job.size, MPI_INT, MPI_MIN, team.ranks));
    for (int rank = 0; rank < job.size; rank++)
        if (offers[rank] == NOBODY)
            return rank;
    return NOBODY;
}

static bool read_slot(const char *path, const struct archive_head *head,
                      const struct archive_slot *slot, struct fetched *record,
                      struct problem *fault) {
    record->header = head->header;
    return archive_read_record(path, &head->header, slot, record->parts, &record->index, fault);
}

// The ranks may have sat otherwise when it was written, so they first learn which file has whom.
static int find_nodes(const struct archive_header *first, struct archive_head *head,
                      struct problem *fault) {
    int *offers = new_offers();
    for (uint32_t node = (uint32_t)job.rank; node < first->nodes; node += (uint32_t)job.size) {
        if (!archive_read_head(directory.path.text, first->number, node, head, fault))
            break;
        if (head->header.launch != first->launch || head->header.ranks != first->ranks) {
            problem_set(fault,
                        "its file node-%" PRIu32 " in %s comes from another launch than node-0",
                        node, directory.path.text);
            break;
        }
        BUFFER_EACH(&head->slots, const struct archive_slot, slot)
            offers[slot->rank] = (int)node;
    }
    pool_offers(offers);
    int own = offers[job.rank];
    free(offers);
    return own;
}

static void read_own(uint64_t number, int node, struct archive_head *head, struct fetched *record,
                     struct problem *fault) {
    if (node != NOBODY &&
        archive_read_head(directory.path.text, number, (uint32_t)node, head, fault))
        BUFFER_EACH(&head->slots, const struct archive_slot, slot)
            if (slot->rank == (uint64_t)job.rank &&
                read_slot(directory.path.text, head, slot, record, fault))
                return;
    problem_set(fault, "no file in %s holds rank %d", directory.path.text, job.rank);
}

bool fetch_shared(uint64_t number, struct fetched *record) {
    struct problem fault = {0};
    struct archive_head head = {0};
    struct archive_header first = {0};
    if (job.rank == 0 && archive_read_head(directory.path.text, number, 0, &head, &fault))
        first = head.header;
    fetching_check(PMPI_Bcast(&first, sizeof first, MPI_BYTE, 0, team.ranks));
    check_rank_count(number, &first);
    int node = find_nodes(&first, &head, &fault);
    bool is_sound = !report_fault(number, &fault);
    if (is_sound)
        read_own(number, node, &head, record, &fault);
    buffer_release(&head.slots);
    return is_sound && !report_fault(number, &fault);
}

struct delivery {
    int rank;
    struct fetched record;
};

// The ranks of a node delivery out the records that others lack.
static void read_for_others(const char *path, const struct archive_head *head, int *offers,
                            struct buffer *deliveries, struct problem *fault) {
    int turn = 0;
    BUFFER_EACH(&head->slots, const struct archive_slot, slot) {
        struct delivery delivery = {.rank = (int)slot->rank};
        if (offers[delivery.rank] != NOBODY || process_map_shares_node_with(delivery.rank) ||
            turn++ % nodes.ranks_here != nodes.index_here)
            continue;
        if (read_slot(path, head, slot, &delivery.record, fault))
            buffer_append(deliveries, &delivery, sizeof delivery);
        else
            fetched_release(&delivery.record);
    }
    BUFFER_EACH(deliveries, const struct delivery, delivery)
        offers[delivery->rank] = job.rank;
}

static void pass_record(const struct delivery *out, struct fetched *in, int from) {
    static const struct delivery none = {.rank = MPI_PROC_NULL};
    out = out ? out : &none;
    struct buffer header = {0};
    bool is_passed =
        team_exchange((struct reader){(const char *)&out->record.header, sizeof in->header},
                      out->rank, &header, from);
    if (header.size == sizeof in->header) {
        fetched_release(in);
        in->header = *BUFFER_AT(&header, struct archive_header, 0);
    }
    for (enum archive_part part = 0; is_passed && part < ARCHIVE_PARTS; part++)
        is_passed =
            team_exchange(reader_of(&out->record.parts[part]), out->rank, &in->parts[part], from);
    fetching_check(is_passed ? MPI_SUCCESS : MPI_ERR_OTHER);
    buffer_release(&header);
}

// In each step, every supplier serves the lowest rank that still waits for it.
static void hand_out(const int *suppliers, const struct buffer *deliveries, struct fetched *own) {
    int own_step = 0, own_supplier = suppliers[job.rank];
    for (int rank = 0; rank < job.rank; rank++)
        own_step += suppliers[rank] == own_supplier && rank != own_supplier;
    bool waits = own_supplier != job.rank;
    own->has_travelled = waits;
    int64_t steps = fetching_greatest(waits ? own_step + 1 : 0);
    for (int step = 0, next = 0; step < steps; step++, next++) {
        while (next < job.size && (suppliers[next] != job.rank || next == job.rank))
            next++;
        const struct delivery *out = NULL;
        BUFFER_EACH(deliveries, const struct delivery, delivery)
            out = delivery->rank == next ? delivery : out;
        pass_record(out, own, waits && step == own_step ? own_supplier : MPI_PROC_NULL);
    }
}

static bool open_local(const char *path, uint64_t number, struct archive_head *head,
                       struct problem *fault) {
    return catalog_has(path, (struct listing){number, COMMITTED}) &&
           archive_read_head(path, number, 0, head, fault) &&
           job_file_leads_through(&directory.found, head->header.launch, number);
}

bool fetch_from_nodes(uint64_t number, struct fetched *record) {
    struct path_text path = directory_on_node(directory.found.job);
    struct problem fault = {0};
    struct archive_head head = {0};
    if (!open_local(path.text, number, &head, &fault)) {
        head.header.ranks = 0;
        head.slots.size = 0;
    }
    check_rank_count(number, &head.header);
    int *suppliers = new_offers();
    BUFFER_EACH(&head.slots, const struct archive_slot, slot)
        if (slot->rank == (uint64_t)job.rank && suppliers[job.rank] == NOBODY &&
            read_slot(path.text, &head, slot, record, &fault))
            suppliers[job.rank] = job.rank;
    pool_offers(suppliers);
    struct buffer deliveries = {0};
    read_for_others(path.text, &head, suppliers, &deliveries, &fault);
    int lacking = pool_offers(suppliers);
    report_fault(number, &fault);
    if (lacking == NOBODY)
        hand_out(suppliers, &deliveries, record);
    else if (job.rank == 0)
        report_warning(true, "checkpoint %" PRIu64 ": no node has a good copy of rank %d in %s",
                       number, lacking, settings.local_dir);
    BUFFER_EACH(&deliveries, struct delivery, delivery)
        fetched_release(&delivery->record);
    buffer_release(&deliveries);
    buffer_release(&head.slots);
    free(suppliers);
    return lacking == NOBODY;
}
