#include "checkpoint/redundancy/redundancy.h"

#include "job/job.h"
#include "store/cache.h"
#include "ulfm/process_map.h"

struct redundancy redundancy;

// The nodes by which partners are chosen. They may be older, as long as that costs no safety,
// since every new partner needs a whole image.
static struct buffer partner_nodes, next_partner_nodes;

void redundancy_choose(void) {
    const uint64_t *now = nodes.of_rank, *before = (const uint64_t *)partner_nodes.data;
    bool keeps = partner_nodes.size && partners_on_one_node(before, now, job.size) <=
                                           partners_on_one_node(now, now, job.size);
    next_partner_nodes.size = 0;
    buffer_append(&next_partner_nodes, keeps ? before : now, (size_t)job.size * sizeof *now);
    if (job.rank != NO_RANK)
        redundancy.neighbours = partners_of(job.rank, keeps ? before : now, job.size);
    if (settings.parity && (settings.spares || settings.local_dir))
        parity_groups_form(&redundancy.next_groups, now, job.size,
                           (struct code){settings.parity, settings.parity_losses});
}

void redundancy_adopt(void) {
    struct parity_groups old = redundancy.groups;
    redundancy.groups = redundancy.next_groups;
    redundancy.next_groups = old;
    buffer_swap(&partner_nodes, &next_partner_nodes);
    buffer_release(&next_partner_nodes);
    if (job.rank == NO_RANK)
        return;
    caches.held_rank = redundancy.neighbours.held_rank;
    if (redundancy.groups.count)
        redundancy.own_group = parity_groups_of(&redundancy.groups, job.rank);
}

bool redundancy_risks_a_group(void) {
    return redundancy.groups.count && nodes.count > 1 &&
           !parity_groups_outlive_a_node(&redundancy.groups, nodes.of_rank);
}
