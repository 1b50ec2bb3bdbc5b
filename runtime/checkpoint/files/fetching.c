#include "checkpoint/files/fetching.h"

#include "checkpoint/files/directory.h"
#include "checkpoint/files/parity_records.h"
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
    bool is_read =
        archive_read_record(path, &head->header, slot, record->parts, &record->index, fault);
    record->header = is_read ? head->header : (struct archive_header){0};
    return is_read;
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
            if (slot->rank < (uint64_t)job.size)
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

// The ranks of a node share the reading of the records that others lack.
static void read_for_others(const char *path, const struct archive_head *head, int first,
                            int *offers, struct buffer *deliveries, struct problem *fault) {
    int turn = 0;
    BUFFER_EACH(&head->slots, const struct archive_slot, slot) {
        struct delivery delivery = {(int)slot->rank - first, FETCHED_EMPTY};
        if (delivery.rank < 0 || delivery.rank >= job.size || offers[delivery.rank] != NOBODY ||
            process_map_shares_node_with(delivery.rank) ||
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

void fetching_pass(const struct fetched *out, int to, struct fetched *in, int from) {
    if (from != MPI_PROC_NULL) {
        fetched_release(in);
        in->has_travelled = true;
    }
    fetching_require(team_exchange_bytes(&out->header, sizeof out->header, to, &in->header,
                                         sizeof in->header, from));
    for (enum archive_part part = 0; part < ARCHIVE_PARTS; part++)
        fetching_require(team_exchange(reader_of(&out->parts[part]), to, &in->parts[part], from));
}

// In each step, every supplier serves the lowest rank that still waits for it.
static void hand_out(const int *suppliers, const struct buffer *deliveries, struct fetched *own) {
    int own_step = 0, own_supplier = suppliers[job.rank];
    for (int rank = 0; rank < job.rank; rank++)
        own_step += suppliers[rank] == own_supplier && rank != own_supplier;
    bool waits = own_supplier != job.rank && own_supplier != NOBODY;
    int64_t steps = fetching_greatest(waits ? own_step + 1 : 0);
    for (int step = 0, next = 0; step < steps; step++, next++) {
        while (next < job.size && (suppliers[next] != job.rank || next == job.rank))
            next++;
        const struct delivery none = {.rank = MPI_PROC_NULL}, *out = &none;
        BUFFER_EACH(deliveries, const struct delivery, delivery)
            out = delivery->rank == next ? delivery : out;
        fetching_pass(&out->record, out->rank, own,
                      waits && step == own_step ? own_supplier : MPI_PROC_NULL);
    }
}

static bool open_local(const char *path, uint64_t number, struct archive_head *head,
                       struct problem *fault) {
    return catalog_has(path, (struct listing){number, COMMITTED}) &&
           archive_read_head(path, number, 0, head, fault) &&
           job_file_leads_through(&directory.found, head->header.launch, number);
}

// Brings each rank the record whose slot has the number `first` more than the rank, if any node has
// it. Returns the lowest rank that gets none, or NOBODY.
static int collect(const char *path, const struct archive_head *head, int first,
                   struct fetched *record, struct problem *fault) {
    int *suppliers = new_offers();
    record->header = (struct archive_header){0};
    record->has_travelled = false;
    BUFFER_EACH(&head->slots, const struct archive_slot, slot)
        if (slot->rank == (uint64_t)first + (uint64_t)job.rank && suppliers[job.rank] == NOBODY &&
            read_slot(path, head, slot, record, fault))
            suppliers[job.rank] = job.rank;
    pool_offers(suppliers);
    struct buffer deliveries = {0};
    read_for_others(path, head, first, suppliers, &deliveries, fault);
    int lacking = pool_offers(suppliers);
    hand_out(suppliers, &deliveries, record);
    BUFFER_EACH(&deliveries, struct delivery, delivery)
        fetched_release(&delivery->record);
    buffer_release(&deliveries);
    free(suppliers);
    return lacking;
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
    int lacking = collect(path.text, &head, 0, record, &fault);
    if (lacking != NOBODY) {
        struct fetched parity = FETCHED_EMPTY;
        collect(path.text, &head, job.size, &parity, &fault);
        lacking = parity_records_rebuild(record, &parity) ? NOBODY : lacking;
        fetched_release(&parity);
    }
    report_fault(number, &fault);
    if (lacking != NOBODY && job.rank == 0)
        report_warning(true, "checkpoint %" PRIu64 ": no node has a good copy of rank %d in %s",
                       number, lacking, settings.local_dir);
    buffer_release(&head.slots);
    return lacking == NOBODY;
}
