#include "state/heap.h"
#include "state/owners.h"
#include "state/ranges.h"
#include "state/scanner.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

const char *pointers_describe_place(const struct scanner *scanner, char *text, size_t size) {
    int used = scanner->field ? snprintf(text, size, "the member `%.60s` of ", scanner->field) : 0;
    if (scanner->variable)
        snprintf(text + used, size - (size_t)used, "`%s`", scanner->variable);
    else if (scanner->block_type)
        snprintf(text + used, size - (size_t)used, "a heap block of `%.120s`",
                 scanner->block_type->name);
    else
        snprintf(text + used, size - (size_t)used, "a heap block");
    return text;
}

#define PLACE(scanner) pointers_describe_place((scanner), (char[256]){0}, 256)

static void add_fixup(struct scanner *scanner, enum fixup_kind kind, char *slot,
                      struct location value, size_t size) {
    struct location place = location_of(&scanner->landmarks, slot);
    if (place.kind && !scanner->new_anchors)
        BUFFER_PUSH(&scanner->findings->fixups, struct fixup, place, value, kind, (uint32_t)size);
}

static void add_relocation(struct scanner *scanner, char *slot, const void *value,
                           struct location location) {
    uint32_t code = type_pointee_code(scanner->pointee);
    uint32_t role =
        owners_note(scanner, location_of(&scanner->landmarks, slot), value, location, code);
    add_fixup(scanner, FIXUP_RELOCATE, slot, location, role);
}

static void add_anchor(struct scanner *scanner, char *slot, void *value) {
    struct location place = location_of(&scanner->landmarks, slot);
    if (!place.kind || !location_is_repeatable(place))
        return;
    *(void **)map_insert(&scanner->new_anchors->values, location_hash(place), NULL) = value;
    struct location *known =
        value ? map_insert(&scanner->new_anchors->slots, (uintptr_t)value, NULL) : NULL;
    if (known && (!known->kind || known->kind == LOCATION_HEAP))
        *known = place;
}

void pointers_note_resource(struct scanner *scanner, char *slot, size_t size) {
    if (scanner->new_anchors)
        add_anchor(scanner, slot, NULL);
    else
        add_fixup(scanner, FIXUP_RESOURCE, slot, (struct location){0}, size);
}

static struct location find_anchor(const struct scanner *scanner, char *slot, void *value) {
    struct location own = location_of(&scanner->landmarks, slot);
    void **before = map_find(&scanner->anchors->values, location_hash(own));
    if (before && *before == value)
        return own;
    const struct location *other = map_find(&scanner->anchors->slots, (uintptr_t)value);
    return other ? *other : (struct location){0};
}

// A closed stream's pointer is often left behind, and the C library reuses its block.
static void hold_if_libcs(struct scanner *scanner, const void *value) {
    const struct type *pointee = scanner->pointee;
    if (!foreign_find(value) || (scanner->variable && foreign_is_trusted(scanner->variable)) ||
        (pointee && (strstr(pointee->name, "FILE") || strstr(pointee->name, "__dirstream"))))
        return;
    foreign_hold(&scanner->new_anchors->audit, value, type_is_plain(pointee) && pointee->size,
                 PLACE(scanner));
}

static void judge_foreign(struct scanner *scanner, char *slot, void *value) {
    if (scanner->answered_for)
        foreign_exempt(value, true);
    if (scanner->new_anchors) {
        add_anchor(scanner, slot, value);
        return;
    }
    if (scanner->answered_for) {
        add_fixup(scanner, FIXUP_OWN, slot, (struct location){0}, 0);
        return;
    }
    const struct foreign_block *block = foreign_find(value);
    struct location anchor = find_anchor(scanner, slot, value);
    if (anchor.kind)
        add_fixup(scanner, block ? FIXUP_ANCHOR : FIXUP_LEFTOVER, slot, anchor, 0);
    else if (block && !(scanner->variable && foreign_is_trusted(scanner->variable)))
        problem_set(&scanner->findings->problem,
                    "%s points to memory of %s that it did not point to when the loop began; set "
                    "it before the loop, name it in skip(), or give its type a `#pragma resil "
                    "serialize`",
                    PLACE(scanner), block->owner->name);
}

// A number seldom lands in a module by chance, and hardly ever on the very start of a symbol.
static bool is_likely_pointer(void *value, struct location location) {
    if (location.kind != LOCATION_MODULE)
        return location.kind != LOCATION_NOWHERE;
    const struct module *module = module_by_identity(location.key);
    if (!module->moves)
        return false;
    Dl_info symbol;
    return module_is_saved(module) || module->class == MODULE_CXX ||
           (dladdr(value, &symbol) && symbol.dli_saddr == value);
}

static void guess(struct scanner *scanner, char *slot, void *value, bool quietly) {
    struct location location = location_of(&scanner->landmarks, value);
    const struct foreign_block *block = location.kind ? NULL : foreign_find(value);
    if (is_likely_pointer(value, location))
        add_relocation(scanner, slot, value, location);
    else if (block && block->range.start == value)
        judge_foreign(scanner, slot, value);
    else
        return;
    if (!quietly && !problem_found(&scanner->findings->guess))
        problem_set(&scanner->findings->guess, "%s", PLACE(scanner));
}

static bool moves(struct location location) {
    return location.kind != LOCATION_MODULE || module_by_identity(location.key)->moves;
}

// A frame that holds objects with no name may hold the one that `address` points to.
static const struct resil_site *site_with_hidden_objects(const struct scanner *scanner) {
    BUFFER_EACH(scanner->landmarks.roots, const struct root, root)
        if (root->site && (root->site->flags & RESIL_HIDDEN_STACK))
            return root->site;
    return NULL;
}

void pointers_judge(struct scanner *scanner, char *slot, void *value, enum pointer_use use) {
    if (ranges_hold(&scanner->findings->skipped, slot))
        return;
    if (use == POINTER_GUESSED || use == POINTER_GUESSED_QUIETLY) {
        guess(scanner, slot, value, use == POINTER_GUESSED_QUIETLY);
        return;
    }
    // In checkpoints of format 1, stdin is a library's memory.
    if (scanner->new_anchors && value == stdin)
        add_anchor(scanner, slot, value);
    struct location location = location_of(&scanner->landmarks, value);
    if (!location.kind && location_in_live_frame(value)) {
        const struct resil_site *site = site_with_hidden_objects(scanner);
        if (site)
            problem_set(&scanner->findings->problem,
                        "%s points to an object on the stack that has no name, as alloca or a "
                        "compound literal in %s (%s:%d) makes; use a variable or malloc, or name "
                        "it in keep(p[0:n])",
                        PLACE(scanner), site->function, site->file, site->line);
        location = location_near_root(&scanner->landmarks, value);
    }
    if (use == POINTER_KEY && moves(location))
        problem_set(&scanner->findings->problem,
                    "%s is the key of a container that is ordered or hashed by address, and "
                    "points outside the heap, where addresses differ between processes; use an "
                    "index as the key, or put the object on the heap",
                    PLACE(scanner));
    if (location.kind)
        add_relocation(scanner, slot, value, location);
    else
        judge_foreign(scanner, slot, value);
    if (!location.kind && scanner->new_anchors && !scanner->answered_for)
        hold_if_libcs(scanner, value);
}
