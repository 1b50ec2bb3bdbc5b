#include "state/globals.h"
#include "state/heap.h"
#include "state/ranges.h"
#include "state/scanner.h"
#include "state/views.h"

#include <string.h>

// No system maps anything below or above these.
#define LOWEST_ADDRESS ((uintptr_t)1 << 16)
#define HIGHEST_ADDRESS ((uintptr_t)1 << 48)

static void scan_object(struct scanner *scanner, char *start, size_t size, const struct type *type);

static bool is_candidate(const void *value) {
    return (uintptr_t)value - LOWEST_ADDRESS < HIGHEST_ADDRESS - LOWEST_ADDRESS &&
           !heap_contains(value);
}

static void guess_pointers(struct scanner *scanner, char *start, size_t size,
                           enum pointer_use use) {
    void *value;
    for (size_t at = -(uintptr_t)start % sizeof value; at + sizeof value <= size;
         at += sizeof value) {
        memcpy(&value, start + at, sizeof value);
        if (is_candidate(value))
            pointers_judge(scanner, start + at, value, use);
    }
}

static bool look_alike(const struct type *a, const struct type *b) {
    return a == b || (type_is_plain(a) && type_is_plain(b)) ||
           (a->identity == b->identity && a->size == b->size);
}

static void reach(struct scanner *scanner, const void *address, const struct type *type) {
    struct block block;
    if (!heap_find(address, &block) || block.shape != BLOCK_UNTYPED)
        return;
    struct view *view = views_find_or_add(block.start);
    size_t offset = (size_t)((const char *)address - block.start);
    bool is_typed = type && type->size;
    if (is_typed && !view->type) {
        view->type = type;
        view->offset = offset;
        BUFFER_PUSH(&scanner->reached, char *, block.start);
    } else if (!is_typed || !look_alike(view->type, type) ||
               (!type_is_plain(type) && offset % type->size != view->offset % type->size)) {
        view->is_unclear = true;
    } else if (offset < view->offset && type_is_plain(type)) {
        view->offset = offset;
    }
}

static void scan_pointer(struct scanner *scanner, char *slot, const struct type *type) {
    void *value;
    memcpy(&value, slot, sizeof value);
    if (!is_candidate(value)) {
        if (heap_contains(value))
            reach(scanner, value, type->target);
        return;
    }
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

static void scan_elements(struct scanner *scanner, char *start, size_t size,
                          const struct type *type) {
    if (type_is_plain(type))
        return;
    if (!type || !type->size) {
        scan_object(scanner, start, size, type);
        return;
    }
    for (size_t at = 0; at + type->size <= size; at += type->size)
        scan_object(scanner, start + at, type->size, type);
}

static void scan_fields(struct scanner *scanner, char *start, size_t size,
                        const struct type *type) {
    const char *outer_field = scanner->field;
    for (size_t i = 0; i < type->field_count; i++) {
        const struct field *field = &type->fields[i];
        if (field->offset >= size)
            continue;
        size_t rest = size - field->offset;
        size_t own = field->type && field->type->size ? field->type->size : rest;
        if (!outer_field)
            scanner->field = field->name;
        if (own <= rest)
            scan_object(scanner, start + field->offset, own, field->type);
    }
    scanner->field = outer_field;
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
        guess_pointers(scanner, start, size, POINTER_GUESSED_QUIETLY);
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
static void scan_runtime_block(struct scanner *scanner, const struct block *block) {
    void **slots = (void **)block->start;
    scanner->variable = "an MPI request or attribute";
    scanner->pointee = type_bytes;
    for (unsigned i = 0; i < block->type; i++)
        if (is_candidate(slots[i]))
            pointers_judge(scanner, (char *)&slots[i], slots[i], POINTER_TYPED);
    scanner->variable = NULL;
    scanner->pointee = NULL;
}

static void scan_typed_block(const struct block *block, void *argument) {
    struct scanner *scanner = argument;
    if (block->shape == BLOCK_RUNTIME) {
        scan_runtime_block(scanner, block);
        return;
    }
    const struct type *type = scanner->block_type = type_by_number(block->type);
    if (block->shape == BLOCK_UNTYPED)
        return;
    if (block->shape == BLOCK_POOL || !type || !type->size) {
        scan_object(scanner, block->start, block->size, NULL);
    } else if (block->shape == BLOCK_HEADER || ends_in_open_array(type)) {
        scan_header(scanner, block->start, block->size, type);
    } else {
        size_t count_bytes = type->alignment > sizeof(size_t) ? type->alignment : sizeof(size_t);
        size_t lead = block->shape == BLOCK_NEW_ARRAY ? count_bytes : 0;
        if (lead > block->size)
            return;
        size_t rest = type_is_plain(type) ? 0 : (block->size - lead) % type->size;
        scan_elements(scanner, block->start + lead, block->size - lead, type);
        scan_object(scanner, block->start + block->size - rest, rest, NULL);
    }
}

static void scan_by_view(struct scanner *scanner, const struct block *block, struct view view) {
    const struct type *type = scanner->block_type = view.type;
    if (type_is_plain(type))
        return;
    if (block->size % type->size == 0 && view.offset % type->size == 0) {
        scan_elements(scanner, block->start, block->size, type);
        return;
    }
    scan_object(scanner, block->start, view.offset, NULL);
    scan_header(scanner, block->start + view.offset, block->size - view.offset, type);
}

static void guess_in_rest(const struct block *block, void *argument) {
    struct scanner *scanner = argument;
    if (block->shape != BLOCK_UNTYPED)
        return;
    const struct view *view = views_find(block->start);
    scanner->block_type = NULL;
    // What no typed pointer reaches is a library's storage, or has leaked.
    if (!view)
        guess_pointers(scanner, block->start, block->size, POINTER_GUESSED_QUIETLY);
    else if (view->is_unclear)
        guess_pointers(scanner, block->start, block->size, POINTER_GUESSED);
    else if (type_is_plain(view->type))
        guess_pointers(scanner, block->start, view->offset, POINTER_GUESSED_QUIETLY);
}

static void scan_heap(struct scanner *scanner) {
    scanner->variable = NULL;
    heap_each_block(scan_typed_block, scanner);
    for (size_t i = 0; i < BUFFER_COUNT(&scanner->reached, char *); i++) {
        struct block block;
        heap_find(*BUFFER_AT(&scanner->reached, char *, i), &block);
        scan_by_view(scanner, &block, *views_find(block.start));
    }
    heap_each_block(guess_in_rest, scanner);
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
    if (heap_contains(start))
        reach(scanner, start, root->type);
    else if (location_on_stack(start) || (root->storage == RESIL_KEPT && root->type))
        scan_elements(scanner, start, root->range.size, root->type);
    scanner->answered_for = false;
}

static void scan_adopted_libraries(struct scanner *scanner) {
    for (size_t i = 0; i < module_count(); i++) {
        const struct module *module = module_at(i);
        scanner->variable = module->name;
        if (module->loaded && module->class == MODULE_ADOPTED)
            guess_pointers(scanner, module->data.start, module->data.size, POINTER_GUESSED_QUIETLY);
    }
}

static void scan_all(struct scanner *scanner) {
    struct findings *findings = scanner->findings;
    findings->fixups.size = findings->serialized.size = findings->skipped.size = 0;
    findings->problem.text[0] = findings->guess.text[0] = '\0';
    views_forget();
    modules_refresh(false);
    heap_settle();
    foreign_begin_survey();
    BUFFER_EACH(scanner->landmarks.roots, const struct root, root)
        if (scan_skips(root))
            buffer_append(&findings->skipped, &root->range, sizeof root->range);
    ranges_normalize(&findings->skipped);
    BUFFER_EACH(scanner->landmarks.roots, const struct root, root)
        scan_root(scanner, root);
    globals_each(scan_global, scanner);
    scan_adopted_libraries(scanner);
    scan_heap(scanner);
    foreign_end_survey();
    buffer_release(&scanner->reached);
}

static bool needs_keeping(const struct root *root) {
    return root->storage == RESIL_KEPT && root->range.size && !heap_contains(root->range.start);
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
    return !problem_found(&findings->problem);
}
