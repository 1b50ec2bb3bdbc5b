#include "state/devices/devices.h"

#include "state/areas.h"
#include "state/devices/device_heap.h"
#include "state/devices/objects.h"
#include "state/ranges.h"
#include "store/blocks.h"

#include <string.h>

const struct device_backend *device_backend;

struct device devices_find(const void *address) {
    if (heap_contains(address) || location_on_stack(address))
        return (struct device){0};
    int number = area_is_of_devices(address)   ? device_heap_find(address)
                 : module_among_known(address) ? -1
                                               : device_backend->find(address);
    return number < 0 ? (struct device){0} : device_numbered(number);
}

struct range_visitor {
    void (*visit)(struct device device, struct range range, void *argument);
    void *argument;
};

static void visit_blocks(int device, struct range range, void *argument) {
    const struct range_visitor *visitor = argument;
    visitor->visit(device_numbered(device), range, visitor->argument);
}

void devices_each_range(void (*visit)(struct device device, struct range range, void *argument),
                        void *argument) {
    BUFFER_EACH(device_objects(), const struct device_object, object)
        if (object->role == DEVICE_VARIABLE)
            visit(device_numbered(object->device),
                  (struct range){(char *)object->subject, object->size}, argument);
    device_heap_each_range(visit_blocks, &(struct range_visitor){visit, argument});
}

struct digester {
    const struct buffer *skipped;
    uint64_t digest;
};

// The order of the variables may change with the build.
static void add_to_digest(struct device device, struct range rest, void *argument) {
    struct digester *digester = argument;
    for (struct range part; ranges_next_outside(digester->skipped, &rest, &part);) {
        struct draft bytes = {0};
        struct buffer sums = {0};
        draft_borrow_from(&bytes, device, part.start, part.size);
        blocks_sum(&bytes, 0, &sums);
        digester->digest += hash_mix(location_hash(device_objects_locate(part.start)),
                                     sum_of(sums.data, sums.size).low);
        buffer_release(&sums);
        draft_release(&bytes);
    }
}

uint64_t devices_digest(const struct buffer *skipped) {
    struct digester digester = {skipped, 0};
    devices_each_range(add_to_digest, &digester);
    return digester.digest;
}

// Memory on a device has no types. A word that is the very start of a variable is no number, but
// one that would lie further inside may well be two integers.
static void relocate(struct device device, char *slot, const char *value) {
    BUFFER_EACH(device_objects_moved(), const struct moved_variable, variable) {
        if (!range_holds(variable->old, value))
            continue;
        if (value != variable->old.start)
            report_fatal("memory on device %d seems to point into the middle of a __device__ "
                         "variable, which lies elsewhere in this process; keep an index there, or "
                         "get that array from cudaMalloc",
                         device.number);
        device_copy(device, slot, (const void *)&variable->start, sizeof variable->start,
                    TO_DEVICE);
    }
}

static void relocate_all(struct device device, struct range range, const char *bytes) {
    uintptr_t lowest = UINTPTR_MAX, end = 0;
    BUFFER_EACH(device_objects_moved(), const struct moved_variable, variable) {
        uintptr_t start = (uintptr_t)variable->old.start;
        lowest = start < lowest ? start : lowest;
        end = start + variable->old.size > end ? start + variable->old.size : end;
    }
    const char *value;
    for (size_t at = -(uintptr_t)range.start % sizeof value; end && at + sizeof value <= range.size;
         at += sizeof value) {
        memcpy((void *)&value, bytes + at, sizeof value);
        if (area_holds(lowest, end, value))
            relocate(device, range.start + at, value);
    }
}

void devices_restore_bytes(struct range range, const char *bytes) {
    const struct device_object *variable = device_objects_find(range.start);
    int number = variable ? variable->device : device_heap_find(range.start);
    if (number < 0)
        report_fatal("the checkpoint holds memory of a device, and this build uses none; resume "
                     "with the first build, or start over with --fresh");
    device_copy(device_numbered(number), range.start, bytes, range.size, TO_DEVICE);
    relocate_all(device_numbered(number), range, bytes);
}

static void survey(void) {
    device_backend->wait();
    device_heap_settle();
    device_objects_survey();
}

static void audit(struct problem *problem) {
    device_backend->audit(problem);
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    device_heap_save(image);
    device_objects_save(image, landmarks);
}

static struct reader objects_in(struct reader saved) {
    reader_take_sized(&saved);
    reader_take_sized(&saved);
    return saved;
}

// Work that the failure has left under way must not write over what is restored.
static void prepare(struct reader saved, bool replaying) {
    (void)replaying;
    device_backend->wait();
    device_heap_restore(&saved);
    device_objects_prepare(saved);
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)replaying;
    device_objects_restore(objects_in(saved), landmarks);
}

static void each_location(struct reader saved, const struct location_visitor *visitor) {
    device_objects_each_location(objects_in(saved), visitor);
}

const struct provider devices_provider = {.tag = "devices",
                                          .survey = survey,
                                          .audit = audit,
                                          .save = save,
                                          .prepare = prepare,
                                          .restore = restore,
                                          .each_location = each_location,
                                          .locate = device_objects_locate,
                                          .address_of = device_objects_address_of};
