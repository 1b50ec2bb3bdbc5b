#include "checkpoint/redundancy/redundancy.h"

#include "job/job.h"
#include "store/cache.h"
#include "ulfm/process_map.h"

struct redundancy redundancy;

// The nodes by which partners are chosen. They may be older, as long as that costs no safety,
// since every new partner needs a whole image.
static struct buffer partner_nodes, next_partner_nodes;

// Those by which the groups in force were formed.
static struct buffer group_nodes;

static void form_groups(struct parity_groups *groups, const uint64_t *hosts, int members) {
    groups->count = 0;
    if (members)
        parity_groups_form(groups, hosts, job.size, (struct code){members, settings.parity_losses});
}

static void find_own_group(void) {
    if (job.rank != NO_RANK && redundancy.groups.count)
        redundancy.own_group = parity_groups_of(&redundancy.groups, job.rank);
}

void redundancy_choose(void) {
    const uint64_t *now = nodes.of_rank, *before = (const uint64_t *)partner_nodes.data;
    bool keeps = partner_nodes.size && partners_on_one_node(before, now, job.size) <=
                                           partners_on_one_node(now, now, job.size);
    next_partner_nodes.size = 0;
    buffer_append(&next_partner_nodes, keeps ? before : now, (size_t)job.size * sizeof *now);
    if (job.rank != NO_RANK)
        redundancy.neighbours = partners_of(job.rank, keeps ? before : now, job.size);
    if (settings.parity && (settings.spares || settings.local_dir))
        redundancy.members = settings.parity;
    form_groups(&redundancy.next_groups, now, redundancy.members);
}

void redundancy_adopt(void) {
    struct parity_groups old = redundancy.groups;
    redundancy.groups = redundancy.next_groups;
    redundancy.next_groups = old;
    buffer_swap(&partner_nodes, &next_partner_nodes);
    buffer_release(&next_partner_nodes);
    group_nodes.size = 0;
    buffer_append(&group_nodes, nodes.of_rank, (size_t)job.size * sizeof *nodes.of_rank);
    if (job.rank != NO_RANK)
        caches.held_rank = redundancy.neighbours.held_rank;
    find_own_group();
}

int redundancy_best_parity(void) {
    enum { MOST_MEMBERS = 8 };
    struct parity_groups groups = {0};
    int members = job.size < MOST_MEMBERS ? job.size : MOST_MEMBERS;
    for (; members > 2 * settings.parity_losses; members--) {
        form_groups(&groups, nodes.of_rank, members);
        if (nodes.count == 1 || parity_groups_outlive_a_node(&groups, nodes.of_rank))
            break;
    }
    buffer_release(&groups.ring);
    return members > 2 * settings.parity_losses ? members : 0;
}

void redundancy_change_to_parity(int members, uint64_t epoch) {
    if (members != redundancy.members)
        redundancy.distrusted_copies = 2;
    redundancy.members = members;
    redundancy.parity_from = members ? epoch : 0;
    form_groups(&redundancy.groups, (const uint64_t *)group_nodes.data, members);
    find_own_group();
}

bool redundancy_risks_a_group(void) {
    return redundancy.groups.count && nodes.count > 1 &&
           !parity_groups_outlive_a_node(&redundancy.groups, nodes.of_rank);
}
