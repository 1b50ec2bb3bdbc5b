#include "state/type_map.h"

#include "state/devices/device_heap.h"
#include "state/devices/devices.h"
#include "state/devices/objects.h"
#include "state/globals.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

// The types come first, and are written once.
static struct buffer text;
static size_t types_written, types_end;

static void add_field(const char *field) {
    buffer_append(&text, "\t", 1);
    for (const char *at = field ? field : ""; *at; at++)
        buffer_append(&text, *at == '\t' || *at == '\n' ? " " : at, 1);
}

static void add_shape(const struct type *type) {
    buffer_append(&text, "\t", 1);
    for (const char *at = type->shape ? type->shape : ""; *at;) {
        size_t length = strcspn(at, "@");
        buffer_append(&text, at, length);
        at += length;
        if (*at)
            buffer_print(
                &text, "@%" PRIuPTR,
                (uintptr_t)type_of_unit(type->origin, (int)strtol(at + 1, (char **)&at, 10)));
    }
}

static void add_types(void) {
    text.size = types_end;
    for (; types_written < BUFFER_COUNT(types_all(), struct type *); types_written++) {
        const struct type *type = *BUFFER_AT(types_all(), const struct type *, types_written);
        buffer_print(&text, "%ctype\t%" PRIuPTR "\t%u\t%zu\t%d\t%" PRIuPTR, TYPE_MAP_MARK,
                     (uintptr_t)type, type->number, type->size, type->kind,
                     (uintptr_t)type->target);
        add_shape(type);
        add_field(type->name);
        buffer_append(&text, "\n", 1);
    }
    types_end = text.size;
}

static void add_variable(const char *kind, struct global variable, const char *scope,
                         uint64_t hash) {
    buffer_print(&text, "%c%s\t%" PRIuPTR "\t%zu\t%" PRIuPTR "\t%" PRIu64, TYPE_MAP_MARK, kind,
                 (uintptr_t)variable.range.start, variable.range.size, (uintptr_t)variable.type,
                 hash);
    add_field(scope);
    add_field(variable.name);
    buffer_append(&text, "\n", 1);
}

static void add_root(const struct root *root, bool hashes_skipped) {
    bool is_skipped = root->storage == RESIL_SKIPPED, is_proven = root->type == type_bytes;
    bool is_hashed =
        hashes_skipped && is_skipped && !is_proven && !devices_holding(root->range.start).access;
    add_variable(is_skipped ? "skipped" : "local",
                 (struct global){root->name, root->range, root->type},
                 root->site ? root->site->function : NULL,
                 is_hashed ? XXH3_64bits(root->range.start, root->range.size) : 0);
}

// The host has a namesake of each variable on a device, which holds nothing.
static struct global where_it_lies(struct global variable) {
    BUFFER_EACH(device_objects(), const struct device_object, object)
        if (object->role == DEVICE_VARIABLE && object->pointers[0] == variable.range.start)
            variable.range.start = (char *)object->subject;
    return variable;
}

// The device's copy of mapped memory has no type, and no pointer of the host's leads to it.
static void add_mapping(const struct device_object *object) {
    char name[64];
    snprintf(name, sizeof name, "(%" PRIu64 " bytes on device %d)", object->size, object->device);
    add_variable("global", (struct global){name, {(char *)object->subject, object->size}, NULL},
                 NULL, 0);
}

static void add_devices(void) {
    BUFFER_EACH(device_objects(), const struct device_object, object)
        if (object->role == DEVICE_MAPPING)
            add_mapping(object);
    BUFFER_EACH(device_objects(), const struct device_object, object)
        if (device_object_has_bytes(object))
            buffer_print(&text, "%cdevice\t%" PRIuPTR "\t%" PRIu32 "\n", TYPE_MAP_MARK,
                         (uintptr_t)object->subject, object->key);
    BUFFER_EACH(device_heap_blocks(), const struct range, block)
        buffer_print(&text, "%cblock\t%" PRIuPTR "\t%zu\n", TYPE_MAP_MARK, (uintptr_t)block->start,
                     block->size);
}

void type_map_write(struct landmarks landmarks, bool hashes_skipped) {
    add_types();
    add_devices();
    for (size_t i = 0; i < module_count(); i++)
        if (module_at(i)->loaded && module_is_saved(module_at(i)))
            buffer_print(&text, "%cmodule\t%" PRIuPTR "\t%" PRIu32 "\n", TYPE_MAP_MARK,
                         (uintptr_t)module_at(i)->image.start, module_at(i)->identity);
    BUFFER_EACH(globals_declarations(), const struct declaration, declaration)
        if (declaration->unit)
            add_variable("global", where_it_lies(declaration->global),
                         declaration->scope ? declaration->scope : declaration->unit, 0);
    BUFFER_EACH(landmarks.kept, const struct range, kept)
        buffer_print(&text, "%ckept\t%" PRIuPTR "\n", TYPE_MAP_MARK, (uintptr_t)kept->start);
    BUFFER_EACH(landmarks.roots, const struct root, root)
        add_root(root, hashes_skipped);
}

struct reader type_map_text(void) {
    return reader_of(&text);
}
