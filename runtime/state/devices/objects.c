#include "state/devices/objects.h"

#include "base/thread.h"
#include "state/devices/devices.h"

#include <string.h>

// A pointer that has no location is stored as the offset of nowhere: it is a driver's constant.
struct saved_object {
    struct location subject, pointers[2];
    struct device_object object;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer objects, moved;
static uint64_t last_key;

static bool is_about_the_same(const struct device_object *a, const struct device_object *b) {
    return a->kind == b->kind && a->subject == b->subject &&
           (a->role != DEVICE_SETTING ||
            (a->device == b->device && a->numbers[0] == b->numbers[0]));
}

static bool is_taken(uint64_t key) {
    BUFFER_EACH(&objects, const struct device_object, object)
        if (object->key == key)
            return true;
    return false;
}

static uint32_t new_key(void) {
    do
        last_key++;
    while (last_key >= DEVICE_SURVEYED &&
           (!(last_key % DEVICE_SURVEYED) || is_taken(last_key % DEVICE_SURVEYED)));
    return (uint32_t)(last_key % DEVICE_SURVEYED);
}

void device_objects_put(const struct device_object *object) {
    HOLDING(&lock);
    struct device_object fresh = *object;
    BUFFER_EACH(&objects, struct device_object, old)
        if (is_about_the_same(old, object)) {
            fresh.key = old->key;
            *old = fresh;
            return;
        }
    fresh.key = fresh.key ? fresh.key : new_key();
    buffer_append(&objects, &fresh, sizeof fresh);
}

bool device_objects_take(int kind, const void *subject, struct device_object *taken) {
    HOLDING(&lock);
    for (size_t i = BUFFER_COUNT(&objects, struct device_object); i--;) {
        struct device_object *object = BUFFER_AT(&objects, struct device_object, i);
        if (object->kind != kind || object->subject != subject)
            continue;
        if (taken)
            *taken = *object;
        buffer_remove(&objects, object, sizeof *object);
        return true;
    }
    return false;
}

void device_objects_forget_device(int device) {
    HOLDING(&lock);
    for (size_t i = BUFFER_COUNT(&objects, struct device_object); i--;)
        if (BUFFER_AT(&objects, struct device_object, i)->device == device)
            buffer_remove(&objects, BUFFER_AT(&objects, struct device_object, i),
                          sizeof(struct device_object));
}

const struct buffer *device_objects(void) {
    return &objects;
}

void device_objects_survey(void) {
    for (size_t i = BUFFER_COUNT(&objects, struct device_object); i--;) {
        struct device_object *object = BUFFER_AT(&objects, struct device_object, i);
        if (object->key & DEVICE_SURVEYED)
            buffer_remove(&objects, object, sizeof *object);
        else
            device_backend->describe(object);
    }
    device_backend->survey();
}

static struct range range_of(const struct device_object *object) {
    size_t size = device_object_has_bytes(object) ? object->size : object->role == DEVICE_HANDLE;
    return (struct range){(char *)object->subject, size};
}

const struct device_object *device_objects_find(const void *address) {
    BUFFER_EACH(&objects, const struct device_object, object)
        if (range_holds(range_of(object), address))
            return object;
    return NULL;
}

struct location device_objects_locate(const void *address) {
    const struct device_object *object = device_objects_find(address);
    const struct device_object *ended =
        object ? NULL : device_objects_find((const char *)address - 1);
    if (ended && device_object_has_bytes(ended))
        object = ended;
    if (!object)
        return (struct location){0};
    return (struct location){LOCATION_DEVICE, object->key,
                             (const char *)address - (const char *)object->subject};
}

char *device_objects_address_of(struct location location) {
    BUFFER_EACH(&objects, const struct device_object, object)
        if (object->key == location.key)
            return (char *)object->subject + location.offset;
    return NULL;
}

static struct location store_pointer(const struct landmarks *landmarks, const void *pointer) {
    enum { CONSTANTS = 16 };
    if ((uintptr_t)pointer < CONSTANTS)
        return (struct location){.offset = (intptr_t)pointer};
    return location_of(landmarks, pointer);
}

static const void *load_pointer(const struct landmarks *landmarks, struct location location) {
    return location.kind ? location_address(landmarks, location) : (void *)location.offset;
}

void device_objects_audit(const struct landmarks *landmarks, struct problem *problem) {
    BUFFER_EACH(&objects, const struct device_object, object)
        if (object->role == DEVICE_MAPPING && !location_of(landmarks, object->pointers[0]).kind)
            problem_set(
                problem,
                "%llu bytes are mapped to device %d, and on the host they belong to no variable in "
                "scope and to no block of the program; unmap them before they go",
                (unsigned long long)object->size, object->device);
}

void device_objects_save(struct buffer *image, const struct landmarks *landmarks) {
    BUFFER_PUSH(image, uint64_t, last_key);
    BUFFER_EACH(&objects, const struct device_object, object) {
        struct saved_object saved = {.object = *object};
        if (object->role == DEVICE_SETTING)
            saved.subject = store_pointer(landmarks, object->subject);
        for (int i = 0; object->role != DEVICE_VARIABLE && i < 2; i++)
            saved.pointers[i] = store_pointer(landmarks, object->pointers[i]);
        buffer_append(image, &saved, sizeof saved);
    }
}

static bool is_alike(const struct device_object *a, const struct device_object *b) {
    return a->role != DEVICE_MAPPING && a->key == b->key && a->kind == b->kind &&
           a->device == b->device && a->numbers[0] == b->numbers[0];
}

static bool is_saved(struct reader saved, const struct device_object *own) {
    while (saved.left)
        if (is_alike(&READER_TAKE(&saved, struct saved_object)->object, own))
            return true;
    return false;
}

static const struct device_object *find_alike(const struct device_object *saved) {
    BUFFER_EACH(&objects, const struct device_object, own)
        if (is_alike(own, saved))
            return own;
    return NULL;
}

void device_objects_prepare(struct reader saved, const struct landmarks *landmarks) {
    device_objects_survey();
    last_key = *READER_TAKE(&saved, uint64_t);
    for (size_t i = BUFFER_COUNT(&objects, struct device_object); i--;)
        if (!is_saved(saved, BUFFER_AT(&objects, struct device_object, i)))
            device_backend->destroy(BUFFER_AT(&objects, struct device_object, i));
    struct buffer renewed = {0};
    moved.size = 0;
    while (saved.left) {
        const struct saved_object *stored = READER_TAKE(&saved, struct saved_object);
        struct device_object object = stored->object;
        struct range old = range_of(&object);
        if (object.role == DEVICE_MAPPING)
            object.pointers[0] = load_pointer(landmarks, stored->pointers[0]);
        object.subject = device_backend->renew(&object, find_alike(&object));
        buffer_append(&renewed, &object, sizeof object);
        if (device_object_has_bytes(&object) && object.subject != old.start)
            BUFFER_PUSH(&moved, struct moved_variable, old, object.subject);
    }
    buffer_swap(&objects, &renewed);
    buffer_release(&renewed);
}

const struct buffer *device_objects_moved(void) {
    return &moved;
}

void device_objects_restore(struct reader saved, const struct landmarks *landmarks) {
    READER_TAKE(&saved, uint64_t);
    BUFFER_EACH(&objects, struct device_object, object) {
        const struct saved_object *stored = READER_TAKE(&saved, struct saved_object);
        if (object->role == DEVICE_SETTING)
            object->subject = load_pointer(landmarks, stored->subject);
        for (int i = 0; i < 2; i++)
            object->pointers[i] = load_pointer(landmarks, stored->pointers[i]);
        device_backend->apply(object);
    }
}

void device_objects_each_location(struct reader saved, const struct location_visitor *visitor) {
    for (READER_TAKE(&saved, uint64_t); saved.left;) {
        const struct saved_object *stored = READER_TAKE(&saved, struct saved_object);
        location_visit(visitor, &stored->subject, LOCATION_IS_PLACE);
        for (int i = 0; i < 2; i++)
            location_visit(visitor, &stored->pointers[i], LOCATION_IS_PLACE);
    }
}
