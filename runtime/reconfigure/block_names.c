#include "reconfigure/block_names.h"

#include "state/heap.h"

#include <string.h>

enum { LONGEST_NAME = 160, MOST_NAMES = 1 << 16, SEARCHED_BYTES = 64 << 10 };

struct named {
    struct object object;
    size_t name_at;
};

static bool may_hold_pointers(struct object part, void *unused) {
    (void)unused;
    return part.type && !type_is_plain(part.type);
}

static void follow(struct value value, void *argument) {
    struct block_names *names = argument;
    char *address;
    struct block block;
    if (value.form != FORM_POINTER && value.form != FORM_VECTOR && value.form != FORM_STRING)
        return;
    memcpy((void *)&address, value.range.start, sizeof address);
    if (!heap_find(address, &block) || block.shape == BLOCK_RUNTIME ||
        map_find(&names->by_address, (uintptr_t)block.start) || strlen(value.name) > LONGEST_NAME ||
        names->by_address.count > MOST_NAMES)
        return;
    const struct type *type = block.shape == BLOCK_ELEMENTS ? type_by_number(block.type) : NULL;
    if (!type && address == block.start && value.form != FORM_STRING)
        type = values_element(value.type);
    bool is_single = type && type->size == block.size && values_form(type) == FORM_RECORD;
    struct named named = {{{block.start, block.size}, type, !is_single}, names->text.size};
    buffer_print(&names->text, "%s%s", value.name, is_single ? "->" : "");
    names->text.size++;
    *(struct named *)map_insert(&names->by_address, (uintptr_t)block.start, NULL) = named;
    buffer_append(&names->queue, &named, sizeof named);
}

static void search(struct block_names *names, struct object object, const char *name) {
    size_t size = object.range.size < SEARCHED_BYTES ? object.range.size : SEARCHED_BYTES;
    values_each(object, name,
                object.is_array ? (struct range){object.range.start, size} : object.range,
                &(struct value_visitor){may_hold_pointers, follow, names});
}

static void search_variable(const struct portion *portion, void *names) {
    if (portion->variable && portion->range.start == portion->whole.range.start)
        search(names, values_open(portion->whole), portion->variable);
}

void block_names_find(struct block_names *names, const struct buffer *roots) {
    *names = (struct block_names){.by_address = MAP_OF(struct named)};
    portions_each(roots, search_variable, names);
    for (size_t i = 0; i < BUFFER_COUNT(&names->queue, struct named); i++) {
        struct named next = *BUFFER_AT(&names->queue, struct named, i);
        search(names, next.object, names->text.data + next.name_at);
    }
}

bool block_names_print(const struct block_names *names, struct portion *portion,
                       struct buffer *name) {
    const struct named *named = map_find(&names->by_address, (uintptr_t)portion->whole.range.start);
    if (portion->variable) {
        buffer_print(name, "%s", portion->variable);
    } else if (named) {
        buffer_print(name, "%s", names->text.data + named->name_at);
        portion->whole = named->object;
    } else if (portion->whole.type) {
        buffer_print(name, "(a heap block of %.120s)", portion->whole.type->name);
    } else {
        buffer_print(name, "(a heap block)");
    }
    return portion->variable || named;
}

void block_names_release(struct block_names *names) {
    map_release(&names->by_address);
    buffer_release(&names->queue);
    buffer_release(&names->text);
}
