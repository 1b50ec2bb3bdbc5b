#include "state/devices/devices.h"

#include "state/areas.h"
#include "state/devices/device_heap.h"
#include "state/devices/objects.h"
#include "state/ranges.h"
#include "store/blocks.h"

#include <string.h>

const struct device_backend *device_backend;

// A word on a device that may point into a variable that has moved.
struct doubt {
    struct device device;
    const char *slot, *value;
};

static struct buffer doubts;

bool devices_may_hold(const void *address) {
    return device_backend && !heap_contains(address) && !area_is_of_mappings(address) &&
           !location_on_stack(address) && !module_among_known(address);
}

static int find_number(const void *address) {
    if (area_is_of_devices(address))
        return device_heap_find(address);
    if (device_backend->find)
        return device_backend->find(address);
    const struct device_object *object = device_objects_find(address);
    return object && device_object_has_bytes(object) ? object->device : -1;
}

struct device devices_holding(const void *address) {
    int number = devices_may_hold(address) ? find_number(address) : -1;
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
        if (device_object_has_bytes(object))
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
    BUFFER_EACH(device_objects_moved(), const struct moved_variable, variable)
        if (value == variable->old.start)
            device_copy(device, slot, (const void *)&variable->start, sizeof value, TO_DEVICE);
        else if (range_holds(variable->old, value))
            BUFFER_PUSH(&doubts, struct doubt, device, slot, value);
}

// The backend has by now set the pointers that it knows of.
static void settle_doubts(void) {
    BUFFER_EACH(&doubts, const struct doubt, doubt) {
        const char *value;
        device_copy(doubt->device, (void *)&value, doubt->slot, sizeof value, FROM_DEVICE);
        if (value == doubt->value)
            report_fatal("memory on device %d seems to point into the middle of an array there "
                         "that has another address in this process; keep an index in its place",
                         doubt->device.number);
    }
    buffer_release(&doubts);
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
void devices_prepare_restore(struct reader sections, const struct landmarks *landmarks) {
    struct reader saved;
    if (!device_backend || !providers_find_section(sections, &devices_provider, &saved))
        return;
    device_backend->wait();
    device_heap_restore(&saved);
    device_objects_prepare(saved, landmarks);
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)replaying;
    device_objects_restore(objects_in(saved), landmarks);
    settle_doubts();
}

static void each_location(struct reader saved, const struct location_visitor *visitor) {
    device_objects_each_location(objects_in(saved), visitor);
}

const struct provider devices_provider = {.tag = "devices",
                                          .survey = survey,
                                          .audit = audit,
                                          .save = save,

                                          .restore = restore,
                                          .each_location = each_location};
