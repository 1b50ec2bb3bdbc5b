#include "state/serializers.h"

#include "base/context.h"

#include <string.h>

struct saved_object {
    struct location place;
    uint32_t type;
    uint32_t indirect;
};

static char *object_at(char *place, bool indirect) {
    char *object = place;
    if (indirect)
        memcpy((void *)&object, place, sizeof object);
    return object;
}

static void save_object(struct buffer *image, const void *object, const struct type *type) {
    static struct buffer bytes;
    for (;;) {
        size_t needed;
        {
            IN_PROGRAM;
            needed = type->serializer.save(object, bytes.data, bytes.size);
        }
        if (needed <= bytes.size) {
            buffer_append_sized(image, bytes.data, needed);
            return;
        }
        buffer_extend(&bytes, needed - bytes.size);
    }
}

void serializers_save(struct buffer *image, const struct buffer *objects,
                      const struct landmarks *landmarks) {
    struct map seen = MAP_OF(bool);
    BUFFER_EACH(objects, const struct serialized, entry) {
        const char *object = object_at(entry->place, entry->indirect);
        bool is_new;
        map_insert(&seen, (uintptr_t)object, &is_new);
        if (!is_new)
            continue;
        BUFFER_PUSH(image, struct saved_object, location_of(landmarks, entry->place),
                    entry->type->number, entry->indirect);
        save_object(image, object, entry->type);
    }
    map_release(&seen);
}

void serializers_each_location(struct reader saved, const struct location_visitor *visitor) {
    for (; saved.left; reader_take_sized(&saved))
        location_visit(visitor, &READER_TAKE(&saved, struct saved_object)->place,
                       LOCATION_IS_PLACE);
}

void serializers_load(struct reader saved, const struct landmarks *landmarks) {
    while (saved.left) {
        const struct saved_object *entry = READER_TAKE(&saved, struct saved_object);
        struct reader bytes = reader_take_sized(&saved);
        const struct type *type = type_by_number(entry->type);
        char *object = object_at(location_address(landmarks, entry->place), entry->indirect);
        if (!type || !object)
            report_fatal("an object with a serializer is missing in this process; create it "
                         "before the loop");
        IN_PROGRAM;
        type->serializer.load(object, bytes.at, bytes.left);
    }
}
