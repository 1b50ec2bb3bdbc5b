#include "values/type_map_reader.h"

#include "common/text.h"
#include "state/type_map.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FIELDS = 8 };

struct line {
    char *fields[MOST_FIELDS];
};

static uint64_t number_in(const char *text) {
    return strtoull(text, NULL, 10);
}

static struct buffer split_lines(struct buffer *type_map) {
    struct buffer lines = {0};
    buffer_append(type_map, "", 1);
    for (char *rest = type_map->data, *text; (text = strsep(&rest, "\n"));) {
        if (*text++ != TYPE_MAP_MARK)
            continue;
        struct line line;
        for (int i = 0; i < MOST_FIELDS; i++)
            line.fields[i] = text ? strsep(&text, "\t") : "";
        buffer_append(&lines, &line, sizeof line);
    }
    return lines;
}

static const struct shape *shape_named(const struct map *shapes, const char *id) {
    const struct shape *const *found = number_in(id) ? map_find(shapes, number_in(id)) : NULL;
    return found ? *found : NULL;
}

static void read_members(struct shape *shape, char *list, const struct map *shapes) {
    for (char *text; (text = strsep(&list, ",")) && *text;) {
        struct member member = {.name = strsep(&text, " ")};
        char *type = text ? strchr(text, ' ') : NULL;
        if (!type || !type[1])
            continue;
        member.offset = number_in(text);
        member.bits = type[1] == ':' ? (int)(number_in(type + 2) % 65) : 0;
        member.shape = type[1] == '@' ? shape_named(shapes, type + 2) : NULL;
        if (member.bits || (member.shape && member.offset + member.shape->size <= shape->size))
            buffer_append(&shape->members, &member, sizeof member);
    }
}

// Its fields are an id, a tag, a size, a kind, a target, a shape and a name.
static void read_shape(struct shape *shape, char **fields, const struct map *shapes) {
    uint64_t kind = number_in(fields[4]);
    char *text = fields[6];
    shape->element = shape_named(shapes, *text && text[1] == '@' ? text + 2 : fields[5]);
    shape->form = *text                                            ? (enum form) * text
                  : kind == RESIL_POINTER || kind == RESIL_KEY     ? FORM_POINTER
                  : kind == RESIL_ARRAY                            ? FORM_ARRAY
                  : kind == RESIL_RESOURCE || kind == RESIL_DEVICE ? FORM_RESOURCE
                                                                   : FORM_WORDS;
    if (shape->form == FORM_BOUNDED) {
        shape->form = FORM_ARRAY;
        shape->bounds = text + 1;
    }
    if (shape->form == FORM_RECORD || shape->form == FORM_UNION)
        read_members(shape, text + 1, shapes);
    if (shape_is_scalar(shape) && (!shape->size || shape->size > 2 * sizeof(long double)))
        shape->form = FORM_WORDS;
}

static struct map read_shapes(struct view *view, const struct buffer *lines) {
    struct map shapes = MAP_OF(struct shape *);
    BUFFER_EACH(lines, const struct line, line)
        if (text_equal(line->fields[0], "type"))
            BUFFER_PUSH(&view->shapes, struct shape, .name = line->fields[7],
                        .size = number_in(line->fields[3]));
    // A type may name a later one.
    for (int pass = 0; pass < 2; pass++) {
        struct shape *shape = BUFFER_AT(&view->shapes, struct shape, 0);
        BUFFER_EACH(lines, struct line, line) {
            if (!text_equal(line->fields[0], "type"))
                continue;
            if (pass)
                read_shape(shape, line->fields, &shapes);
            else if (number_in(line->fields[1]))
                *(struct shape **)map_insert(&shapes, number_in(line->fields[1]), NULL) = shape;
            if (!pass && number_in(line->fields[2]))
                *(struct shape **)map_insert(&view->tags, number_in(line->fields[2]), NULL) = shape;
            shape++;
        }
    }
    return shapes;
}

struct bases type_map_read(struct view *view) {
    struct bases bases = {.modules = MAP_OF(uint64_t), .on_devices = MAP_OF(uint64_t)};
    struct buffer lines = split_lines(&view->type_map);
    struct map shapes = read_shapes(view, &lines);
    BUFFER_EACH(&lines, struct line, line) {
        char **fields = line->fields;
        uint64_t address = number_in(fields[1]);
        bool is_skipped = text_equal(fields[0], "skipped");
        bool is_root = is_skipped || text_equal(fields[0], "local");
        if (text_equal(fields[0], "module"))
            *(uint64_t *)map_insert(&bases.modules, number_in(fields[2]) + 1, NULL) = address;
        if (text_equal(fields[0], "device"))
            *(uint64_t *)map_insert(&bases.on_devices, number_in(fields[2]) + 1, NULL) = address;
        if (text_equal(fields[0], "block"))
            BUFFER_PUSH(&view->blocks, struct extent, address, number_in(fields[2]), NULL);
        if (is_root || text_equal(fields[0], "kept"))
            BUFFER_PUSH(is_root ? &bases.roots : &bases.kept, uint64_t, address);
        if (is_root || text_equal(fields[0], "global"))
            BUFFER_PUSH(&view->variables, struct variable,
                        text_equal(fields[6], "*this") ? "this" : fields[6], fields[5], address,
                        number_in(fields[2]), shape_named(&shapes, fields[3]), is_skipped,
                        number_in(fields[4]));
    }
    map_release(&shapes);
    buffer_release(&lines);
    return bases;
}

uint64_t bases_find(const struct bases *bases, struct location location) {
    const struct buffer *list = location.kind == LOCATION_ROOT ? &bases->roots : &bases->kept;
    const uint64_t *base = NULL;
    if (location.kind == LOCATION_HEAP)
        return (uint64_t)location.offset;
    if (location.kind == LOCATION_MODULE)
        base = map_find(&bases->modules, (uint64_t)location.key + 1);
    else if (location.kind == LOCATION_DEVICE)
        base = map_find(&bases->on_devices, (uint64_t)location.key + 1);
    else if ((location.kind == LOCATION_ROOT || location.kind == LOCATION_KEPT) &&
             location.key < BUFFER_COUNT(list, uint64_t))
        base = BUFFER_AT(list, uint64_t, location.key);
    return base ? *base + (uint64_t)location.offset : 0;
}

void bases_release(struct bases *bases) {
    map_release(&bases->modules);
    map_release(&bases->on_devices);
    buffer_release(&bases->roots);
    buffer_release(&bases->kept);
}
