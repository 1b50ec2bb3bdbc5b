#include "state/anonymous.h"
#include "state/devices/devices.h"
#include "state/devices/objects.h"
#include "state/globals.h"
#include "state/heap.h"
#include "state/layout.h"
#include "state/ranges.h"
#include "state/reach.h"
#include "state/scanner.h"

#include <string.h>

// Keeps its memory from one scan to the next.
static struct reach reach;

static void scan_object(struct scanner *scanner, char *start, size_t size, const struct type *type);

static void guess_pointers(struct scanner *scanner, char *start, size_t size,
                           enum pointer_use use) {
    pointers_guess(scanner, (struct range){start, size}, use);
}

// Returns false if the pointer leads out of the heap, and so needs to be judged.
ALWAYS_INLINE bool follow_pointer(const char *slot, const struct type *type) {
    char *value;
    memcpy(&value, slot, sizeof value);
    return reach_follow(&reach, value, type->target) || !pointers_is_candidate(value);
}

// No scan of the heap finds an object of an incomplete type.
static bool is_serialized_handle(const struct type *type) {
    return type->target && type->target->serializer.save && !type->target->size;
}

static bool is_mere_pointer(const struct type *type) {
    return type && (type->kind == RESIL_POINTER || type->kind == RESIL_KEY) &&
           !type->serializer.save && !is_serialized_handle(type);
}

static bool is_pointer_within(const struct field *field, size_t size) {
    return is_mere_pointer(field->type) && field->offset + sizeof(void *) <= size;
}

static void scan_pointer(struct scanner *scanner, char *slot, const struct type *type) {
    void *value;
    memcpy(&value, slot, sizeof value);
    if (modules_save_all && is_serialized_handle(type) && heap_find(value, &(struct block){0}))
        BUFFER_PUSH(&scanner->findings->serialized, struct serialized, slot, type->target, true);
    if (follow_pointer(slot, type))
        return;
    bool answered_for = scanner->answered_for;
    if (type->target && type->target->serializer.save && foreign_find(value)) {
        BUFFER_PUSH(&scanner->findings->serialized, struct serialized, slot, type->target, true);
        scanner->answered_for = true;
    }
    scanner->pointee = type->target;
    pointers_judge(scanner, slot, value, type->kind == RESIL_KEY ? POINTER_KEY : POINTER_TYPED);
    scanner->pointee = NULL;
    scanner->answered_for = answered_for;
}

static void scan_field(struct scanner *scanner, char *start, size_t size,
                       const struct field *field) {
    if (field->offset >= size)
        return;
    size_t rest = size - field->offset;
    size_t own = field->type && field->type->size ? field->type->size : rest;
    const char *outer_field = scanner->field;
    if (!outer_field)
        scanner->field = field->name;
    if (own <= rest)
        scan_object(scanner, start + field->offset, own, field->type);
    scanner->field = outer_field;
}

static void scan_fields(struct scanner *scanner, char *start, size_t size,
                        const struct type *type) {
    for (size_t i = 0; i < type->field_count; i++) {
        const struct field *field = &type->fields[i];
        if (!is_pointer_within(field, size) || !follow_pointer(start + field->offset, field->type))
            scan_field(scanner, start, size, field);
    }
}

// What is worked out once for many objects of a type.
struct element {
    const struct type *type;
    bool is_flat; // a record of numbers and pointers only
};

static struct element element_of(const struct type *type) {
    bool is_flat = type && type->kind == RESIL_RECORD && !type->serializer.save;
    for (size_t i = 0; is_flat && i < type->field_count; i++)
        is_flat = is_pointer_within(&type->fields[i], type->size);
    return (struct element){type, is_flat};
}

// As scan_object, but a flat record whose pointers stay in the heap takes no call.
ALWAYS_INLINE void scan_element(struct scanner *scanner, char *start, struct element element) {
    const struct type *type = element.type;
    if (!element.is_flat) {
        scan_object(scanner, start, type->size, type);
        return;
    }
    const struct field *field = type->fields;
    for (size_t left = type->field_count; left; left--, field++)
        if (!follow_pointer(start + field->offset, field->type))
            scan_field(scanner, start, type->size, field);
}

static void scan_elements(struct scanner *scanner, char *start, size_t size,
                          const struct type *type) {
    if (type_is_plain(type))
        return;
    if (!type || !type->size) {
        scan_object(scanner, start, size, type);
        return;
    }
    struct element element = element_of(type);
    bool are_pointers = is_mere_pointer(type);
    for (size_t at = 0; at + type->size <= size; at += type->size)
        if (!are_pointers || !follow_pointer(start + at, type))
            scan_element(scanner, start + at, element);
}

static void scan_contents(struct scanner *scanner, char *start, size_t size,
                          const struct type *type) {
    enum resil_kind kind = type ? type->kind : RESIL_UNTYPED;
    switch (kind) {
    case RESIL_NUMBER:
        break;
    case RESIL_POINTER:
    case RESIL_KEY:
        scan_pointer(scanner, start, type);
        break;
    case RESIL_ARRAY:
        scan_elements(scanner, start, size, type->target);
        break;
    case RESIL_RECORD:
        scan_fields(scanner, start, size, type);
        break;
    case RESIL_UNTYPED:
        guess_pointers(scanner, start, size, POINTER_GUESSED);
        break;
    case RESIL_OPAQUE:
        guess_pointers(scanner, start, size, POINTER_IN_CLOSURE);
        break;
    case RESIL_RESOURCE:
        pointers_note_resource(scanner, start, size);
        break;
    case RESIL_DEVICE:
        if (!scanner->answered_for && !(scanner->variable && foreign_is_trusted(scanner->variable)))
            problem_set(&scanner->findings->problem,
                        "%s is a `%.200s`, whose data is in device memory; give its type a "
                        "`#pragma resil serialize`, or name it in skip() if it is scratch",
                        pointers_describe_place(scanner, (char[256]){0}, 256), type->name);
        break;
    }
}

static void scan_object(struct scanner *scanner, char *start, size_t size,
                        const struct type *type) {
    bool answered_for = scanner->answered_for;
    if (type && type->serializer.save && !answered_for) {
        BUFFER_PUSH(&scanner->findings->serialized, struct serialized, start, type, false);
        scanner->answered_for = true;
    }
    scan_contents(scanner, start, size, type);
    scanner->answered_for = answered_for;
}

static bool ends_in_open_array(const struct type *type) {
    const struct type *last = type->field_count ? type->fields[type->field_count - 1].type : NULL;
    return last && last->kind == RESIL_ARRAY && !last->size;
}

static void scan_header(struct scanner *scanner, char *start, size_t size,
                        const struct type *type) {
    if (size < type->size) {
        scan_object(scanner, start, size, NULL);
    } else if (ends_in_open_array(type)) {
        scan_object(scanner, start, size, type);
    } else {
        scan_object(scanner, start, type->size, type);
        scan_object(scanner, start + type->size, size - type->size, NULL);
    }
}

// These pointers say nothing of the type of what they point to.
static void scan_runtime_block(struct scanner *scanner, struct block block) {
    void **slots = (void **)block.start;
    scanner->is_in_mpi_object = true;
    scanner->pointee = type_bytes;
    for (unsigned i = 0; i < block.type; i++)
        if (pointers_is_candidate(slots[i]))
            pointers_judge(scanner, (char *)&slots[i], slots[i], POINTER_TYPED);
    scanner->is_in_mpi_object = false;
    scanner->pointee = NULL;
}

static void scan_typed_block(struct scanner *scanner, struct block block) {
    if (block.shape == BLOCK_RUNTIME) {
        scan_runtime_block(scanner, block);
        return;
    }
    const struct type *type = scanner->block_type = type_by_number(block.type);
    if (block.shape == BLOCK_POOL || !type || !type->size) {
        scan_object(scanner, block.start, block.size, NULL);
    } else if (block.shape == BLOCK_HEADER || ends_in_open_array(type)) {
        scan_header(scanner, block.start, block.size, type);
    } else {
        size_t count_bytes = type->alignment > sizeof(size_t) ? type->alignment : sizeof(size_t);
        size_t lead = block.shape == BLOCK_NEW_ARRAY ? count_bytes : 0;
        if (lead > block.size)
            return;
        size_t rest = type_is_plain(type) ? 0 : (block.size - lead) % type->size;
        scan_elements(scanner, block.start + lead, block.size - lead, type);
        scan_object(scanner, block.start + block.size - rest, rest, NULL);
    }
}

// Null unless the block is just one object.
static const struct type *type_of_single(struct block block) {
    const struct type *type = block.shape == BLOCK_ELEMENTS ? type_by_number(block.type) : NULL;
    return type && type->size == block.size ? type : NULL;
}

// Neighbours mostly have equal tags, so what a tag means is worked out when it changes.
static void scan_typed_row(struct scanner *scanner, const struct row row) {
    uint32_t known_tag = 0;
    struct element single = {0};
    for (uint32_t slot = 0; slot < row.slots; slot++) {
        struct block block = row_block(&row, slot);
        if (block.shape <= BLOCK_UNTYPED)
            continue;
        if (row.tags[slot] != known_tag) {
            known_tag = row.tags[slot];
            single = element_of(scanner->block_type = type_of_single(block));
        }
        if (single.type)
            scan_element(scanner, block.start, single);
        else
            scan_typed_block(scanner, block);
    }
}

static void scan_by_view(struct scanner *scanner, const char *start) {
    struct block block;
    struct view view = reach_view_of(&reach, start, &block);
    const struct type *type = scanner->block_type = view.type;
    if (block.size % type->size == 0 && view.offset % type->size == 0) {
        scan_elements(scanner, block.start, block.size, type);
        return;
    }
    scan_object(scanner, block.start, view.offset, NULL);
    scan_header(scanner, block.start + view.offset, block.size - view.offset, type);
}

static void scan_reached(struct scanner *scanner) {
    struct element single = {0};
    for (struct reached block; reach_take(&reach, &block);) {
        if (block.single != single.type)
            single = element_of(scanner->block_type = block.single);
        if (block.single)
            scan_element(scanner, block.start, single);
        else
            scan_by_view(scanner, block.start);
    }
}

static void guess_in_rest(struct scanner *scanner, const struct viewed_row *viewed) {
    scanner->block_type = NULL;
    for (uint32_t slot = 0; slot < viewed->row.slots; slot++) {
        struct block block = row_block(&viewed->row, slot);
        if (block.shape != BLOCK_UNTYPED)
            continue;
        struct view view = views_get(viewed, slot);
        if (block.type == BLOCK_OF_LIBRARY && (view.is_unclear || !view.type))
            guess_pointers(scanner, block.start, block.size, POINTER_IN_LIBRARY);
        else if (view.is_unclear)
            guess_pointers(scanner, block.start, block.size, POINTER_GUESSED);
        // What no typed pointer reaches is the C++ library's storage, or has leaked.
        else if (!view.type)
            guess_pointers(scanner, block.start, block.size, POINTER_GUESSED_QUIETLY);
        else if (type_is_plain(view.type))
            guess_pointers(scanner, block.start, view.offset, POINTER_GUESSED_QUIETLY);
    }
}

static void scan_heap(struct scanner *scanner) {
    scanner->variable = NULL;
    for (struct row_cursor at = {0}; rows_next(&at);) {
        const struct viewed_row *viewed = views_row_at(&reach.views, at.row.start);
        if (!viewed || viewed->untyped < at.row.slots)
            scan_typed_row(scanner, at.row);
    }
    scan_reached(scanner);
    BUFFER_EACH(&reach.views.rows, const struct viewed_row, viewed)
        if (viewed->explained < viewed->untyped)
            guess_in_rest(scanner, viewed);
}

static void scan_global(const struct global *global, void *argument) {
    struct scanner *scanner = argument;
    scanner->variable = global->name;
    scan_elements(scanner, global->range.start, global->range.size, global->type);
}

// A container's own pointers must stay in step with the heap, so only numbers are left out.
bool scan_skips(const struct root *root) {
    const struct type *type = root->type;
    return root->storage == RESIL_SKIPPED &&
           type_is_plain(type && type->kind == RESIL_ARRAY ? type->target : type);
}

static void scan_root(struct scanner *scanner, const struct root *root) {
    char *start = root->range.start;
    scanner->variable = root->name;
    scanner->answered_for = root->storage == RESIL_SKIPPED;
    if (root->storage == RESIL_SKIPPED || root->storage == RESIL_KEPT)
        foreign_exempt(start, false);
    if (!reach_follow(&reach, start, root->type) &&
        (location_on_stack(start) ||
         (root->storage == RESIL_KEPT && root->type && !devices_holding(start).access)))
        scan_elements(scanner, start, root->range.size, root->type);
    scanner->answered_for = false;
}

static void scan_all(struct scanner *scanner) {
    struct findings *findings = scanner->findings;
    findings->fixups.size = findings->serialized.size = findings->skipped.size = 0;
    findings->problem.text[0] = findings->guess.text[0] = '\0';
    modules_refresh();
    layout_forget_pins();
    providers_survey();
    heap_settle();
    reach_begin(&reach);
    foreign_begin_survey();
    pointers_begin(scanner);
    BUFFER_EACH(scanner->landmarks.roots, const struct root, root)
        if (scan_skips(root))
            buffer_append(&findings->skipped, &root->range, sizeof root->range);
    ranges_normalize(&findings->skipped);
    BUFFER_EACH(scanner->landmarks.roots, const struct root, root)
        scan_root(scanner, root);
    globals_each(scan_global, scanner);
    scan_untyped_begin(scanner);
    scan_heap(scanner);
    scan_untyped_variables(scanner);
    foreign_end_survey();
}

static bool needs_keeping(const struct root *root) {
    return root->storage == RESIL_KEPT && root->range.size && !heap_contains(root->range.start) &&
           !anonymous_contains(root->range.start) && !devices_holding(root->range.start).access;
}

void scan_for_anchors(const struct buffer *roots, struct anchors *anchors) {
    static struct findings unused;
    anchors_release(anchors);
    anchors->values = anchors->inner_values = (struct map)MAP_OF(void *);
    anchors->slots = anchors->inner_slots = (struct map)MAP_OF(struct location);
    BUFFER_EACH(roots, const struct root, root)
        if (needs_keeping(root))
            buffer_append(&anchors->kept, &root->range, sizeof root->range);
    scan_all(&(struct scanner){.landmarks = {roots, &anchors->kept},
                               .anchors = anchors,
                               .new_anchors = anchors,
                               .findings = &unused});
    anchors->heap_layout = heap_layout_digest();
    foreign_record_audit(&anchors->audit);
}

static void check_kept_range(const struct root *root, const struct anchors *anchors,
                             struct problem *problem) {
    BUFFER_EACH(&anchors->kept, const struct range, kept)
        if (range_holds(*kept, root->range.start) &&
            range_holds(*kept, root->range.start + root->range.size - 1))
            return;
    problem_set(problem,
                "the kept memory `%s` has moved or grown since the loop began; keep the largest "
                "range that it needs, from one allocation made before the loop",
                root->name);
}

bool scan_for_fixups(const struct buffer *roots, const struct anchors *anchors,
                     struct findings *findings) {
    scan_all(&(struct scanner){
        .landmarks = {roots, &anchors->kept}, .anchors = anchors, .findings = findings});
    BUFFER_EACH(roots, const struct root, root)
        if (needs_keeping(root))
            check_kept_range(root, anchors, &findings->problem);
    device_objects_audit(&(struct landmarks){roots, &anchors->kept}, &findings->problem);
    return !problem_found(&findings->problem);
}
