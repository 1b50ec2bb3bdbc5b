#include "process/pointer.h"

#include "base/context.h"
#include "state/heap.h"

#include <sys/mman.h>
#include <unistd.h>

enum { KEY_OF_NUMBER, KEY_OF_FOREIGN };

static bool is_mapped(const void *address) {
    IN_RUNTIME;
    uintptr_t page = (uintptr_t)address & -(uintptr_t)getpagesize();
    return page && mincore((void *)page, 1, &(unsigned char){0}) == 0;
}

struct location pointer_save(const struct landmarks *landmarks, const void *pointer) {
    struct location location = pointer ? location_of(landmarks, pointer) : (struct location){0};
    if (!location.kind && location_on_stack(pointer))
        location = location_near_root(landmarks, pointer);
    if (location.kind)
        return location;
    return is_mapped(pointer)
               ? (struct location){LOCATION_NOWHERE, KEY_OF_FOREIGN, 0}
               : (struct location){LOCATION_NOWHERE, KEY_OF_NUMBER, (intptr_t)pointer};
}

void pointer_append(struct buffer *image, const struct landmarks *landmarks, const void *pointer) {
    struct location saved = pointer_save(landmarks, pointer);
    buffer_append(image, &saved, sizeof saved);
}

bool pointer_was_foreign(struct location saved) {
    return !saved.kind && saved.key == KEY_OF_FOREIGN;
}

void *pointer_restore(const struct landmarks *landmarks, struct location saved, const void *own) {
    if (saved.kind)
        return location_address(landmarks, saved);
    return pointer_was_foreign(saved) ? (void *)own : (void *)saved.offset;
}

void pointer_visit(const struct location_visitor *visitor, const struct location *saved) {
    location_visit(visitor, saved, type_pointee_code(type_bytes));
}

bool pointer_is_foreign(const void *pointer) {
    static const struct buffer none;
    return !location_on_stack(pointer) &&
           pointer_was_foreign(pointer_save(&(struct landmarks){&none, &none}, pointer));
}

bool pointer_is_into_program(const void *pointer) {
    return heap_contains(pointer) || location_on_stack(pointer) ||
           module_is_saved(module_among_known(pointer));
}
