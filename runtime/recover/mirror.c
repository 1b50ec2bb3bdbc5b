#include "recover/mirror.h"

#include "recover/filing.h"
#include "recover/team.h"

static size_t bytes_sent;

static struct stretch_of_bytes take_stretch(struct reader *list) {
    return list->left ? *READER_TAKE(list, struct stretch_of_bytes) : (struct stretch_of_bytes){0};
}

static bool exchange_changes(const struct buffer *own, const struct buffer *changes,
                             struct buffer *held) {
    static struct buffer wards_changes;
    int partner = job.neighbours.partner, ward = job.neighbours.ward;
    size_t size;
    wards_changes.size = 0;
    if (!team_exchange_bytes(&own->size, sizeof size, partner, &size, sizeof size, ward) ||
        !team_exchange(reader_of(changes), partner, &wards_changes, ward))
        return false;
    buffer_extend(held, size);
    bytes_sent = 0;
    for (struct reader out = reader_of(changes), in = reader_of(&wards_changes);
         out.left || in.left;) {
        struct stretch_of_bytes sent = take_stretch(&out), taken = take_stretch(&in);
        if (!team_exchange_bytes(own->data + sent.start, sent.size, partner,
                                 held->data + taken.start, taken.size, ward))
            return false;
        bytes_sent += sent.size;
    }
    return true;
}

bool mirror_send(const struct copy *own, size_t log_sent, uint64_t base,
                 const struct delta *delta) {
    static struct buffer changes;
    uint64_t held_base = shelf_overwritten(&job.held, own->epoch)->epoch, partners_base;
    struct copy *held = shelf_begin(&job.held, own->epoch);
    filing_let_go(&held->image);
    filing_await(&job.held.log);
    if (!held->image.data)
        held_base = 0;
    struct reader log = reader_of(&job.own.log);
    reader_take(&log, log_sent);
    int partner = job.neighbours.partner, ward = job.neighbours.ward;
    if (!team_exchange(log, partner, &job.held.log, ward) ||
        !team_exchange_bytes(&held_base, sizeof base, ward, &partners_base, sizeof base, partner))
        return false;
    changes.size = 0;
    delta_list_changes(base && base == partners_base ? delta : &(struct delta){0}, own->image.size,
                       TEAM_LONGEST_MESSAGE, &changes);
    if (!exchange_changes(&own->image, &changes, &held->image))
        return false;
    shelf_seal(&job.held, held, own->epoch);
    return true;
}

size_t mirror_bytes_sent(void) {
    return bytes_sent;
}
