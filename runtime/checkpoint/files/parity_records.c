// Parity covers a rank's log and image. Its other two parts are small, and go whole to as many of
// the next members as the group may lose.
#include "checkpoint/files/parity_records.h"

#include "checkpoint/redundancy/decoding.h"
#include "checkpoint/redundancy/redundancy.h"
#include "job/ending.h"

#include <stdlib.h>

// What the parts of a parity record hold.
enum { PART_GROUPS = PART_DESCRIPTION, PART_MANIFEST = PART_SYMBOL_MAP, PART_LABELS = PART_LOG };

static const struct buffer *rebuilt_log, *rebuilt_image;

static int rank_after(const struct parity_group *group, int member, int distance) {
    return group->ranks[(member + distance + group->code.members) % group->code.members];
}

bool parity_record_make(const struct archive_record *own, const struct copy *held,
                        struct reader parts[ARCHIVE_PARTS]) {
    static struct buffer groups, manifest, labels;
    groups.size = manifest.size = labels.size = 0;
    BUFFER_PUSH(&groups, int, redundancy.groups.count);
    BUFFER_PUSH(&groups, int, redundancy.groups.losses);
    buffer_append(&groups, redundancy.groups.ring.data, redundancy.groups.ring.size);
    buffer_append(&manifest, held->sums.data, held->sums.size);
    const struct parity_group *group = &redundancy.own_group;
    for (int distance = 1; distance <= group->code.losses; distance++)
        for (enum archive_part part = PART_DESCRIPTION; part <= PART_SYMBOL_MAP; part++) {
            size_t start = buffer_begin_sized(&labels);
            if (!team_exchange(own->parts[part], rank_after(group, group->self, distance), &labels,
                               rank_after(group, group->self, -distance)))
                return false;
            buffer_end_sized(&labels, start);
        }
    parts[PART_GROUPS] = reader_of(&groups);
    parts[PART_MANIFEST] = reader_of(&manifest);
    parts[PART_LABELS] = reader_of(&labels);
    parts[PART_IMAGE] = reader_of(&held->image);
    return true;
}

// The groups are those of the launch that wrote the records. Returns false if none has parity.
static bool find_own_group(const struct fetched *parity, struct parity_group *group) {
    int holder = NO_RANK;
    fetching_require(team_elect(fetched_is_there(parity) ? 0 : NO_CLAIM, &holder));
    if (holder == NO_RANK)
        return false;
    SCOPED_BUFFER(bytes);
    if (holder == job.rank)
        buffer_append(&bytes, parity->parts[PART_GROUPS].data, parity->parts[PART_GROUPS].size);
    fetching_require(team_broadcast(&bytes, holder));
    struct reader rest = reader_of(&bytes);
    struct parity_groups groups = {0};
    groups.count = *READER_TAKE(&rest, int);
    groups.losses = *READER_TAKE(&rest, int);
    buffer_append(&groups.ring, rest.at, rest.left);
    *group = parity_groups_of(&groups, job.rank);
    buffer_release(&groups.ring);
    return true;
}

// Returns whether every group has enough left.
static bool survey(const struct parity_group *group, enum member_state own,
                   enum member_state *states) {
    SCOPED_BUFFER(all);
    fetching_require(team_gather((struct reader){(const char *)&own, sizeof own}, &all, NULL));
    int whole = 0, lost = 0;
    for (int member = 0; member < group->code.members; member++) {
        states[member] = *BUFFER_AT(&all, enum member_state, group->ranks[member]);
        whole += states[member] == MEMBER_WHOLE;
        lost += states[member] == MEMBER_LOST;
    }
    return !fetching_greatest(lost && whole < erasure_data(group->code));
}

static void return_labels(const struct parity_group *group, const enum member_state *states,
                          int lost, struct fetched *own, const struct fetched *parity) {
    int distance = 1;
    while (states[(lost + distance) % group->code.members] != MEMBER_WHOLE)
        distance++;
    int holder = rank_after(group, lost, distance);
    struct fetched labels = {.header = parity->header};
    struct reader rest = reader_of(&parity->parts[PART_LABELS]);
    for (int i = 0; holder == job.rank && i < distance; i++)
        for (enum archive_part part = PART_DESCRIPTION; part <= PART_SYMBOL_MAP; part++) {
            struct reader bytes = reader_take_sized(&rest);
            labels.parts[part].size = 0;
            buffer_append(&labels.parts[part], bytes.at, bytes.left);
        }
    fetching_pass(&labels, holder == job.rank ? group->ranks[lost] : MPI_PROC_NULL, own,
                  lost == group->self ? holder : MPI_PROC_NULL);
    fetched_release(&labels);
}

static void check_rebuilt(const struct holding *holding) {
    if (!blocks_are_sound(reader_of(rebuilt_log), holding->log_sums) ||
        !blocks_are_sound(reader_of(rebuilt_image), holding->image_sums))
        report_fatal("the checkpoint of rank %d, rebuilt from parity, fails its checksum; remove "
                     "%s on every node to resume from the shared directory",
                     job.rank, settings.local_dir);
}

bool parity_records_rebuild(struct fetched *own, const struct fetched *parity) {
    struct parity_group group;
    enum member_state states[ERASURE_MOST_MEMBERS] = {0};
    enum member_state state = !fetched_is_there(own)     ? MEMBER_LOST
                              : fetched_is_there(parity) ? MEMBER_WHOLE
                                                         : MEMBER_WITHOUT_PARITY;
    if (!find_own_group(parity, &group) || !survey(&group, state, states))
        return false;
    for (int member = 0; member < group.code.members; member++)
        if (states[member] == MEMBER_LOST)
            return_labels(&group, states, member, own, parity);
    rebuilt_log = &own->parts[PART_LOG];
    rebuilt_image = &own->parts[PART_IMAGE];
    fetching_require(
        decoding_rebuild(&group, states,
                         (struct member){&own->parts[PART_LOG], &own->parts[PART_IMAGE],
                                         reader_of(&parity->parts[PART_IMAGE]),
                                         reader_of(&parity->parts[PART_MANIFEST]), check_rebuilt}));
    return true;
}
