#include "state/devices/objects.h"
#include "state/globals.h"
#include "state/heap.h"
#include "state/layout.h"
#include "state/owners.h"
#include "state/ranges.h"
#include "state/scanner.h"
#include "state/thread_locals.h"
#include "state/untyped.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

// What a word of untyped memory must lie in to matter.
static struct buffer targets;

const char *pointers_describe_place(const struct scanner *scanner, char *text, size_t size) {
    int used = scanner->field ? snprintf(text, size, "the member `%.60s` of ", scanner->field) : 0;
    if (scanner->is_in_mpi_object)
        snprintf(text, size, "the buffer of an MPI request, or the value of an MPI attribute,");
    else if (scanner->variable)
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

static void check_late_library(struct scanner *scanner, const struct module *module) {
    if (module && !module->is_initial && !modules_save_all && !scanner->new_anchors &&
        module_index(module) >= BUFFER_COUNT(&scanner->anchors->untyped, uint64_t))
        problem_set(&scanner->findings->problem,
                    "%s points into %s, which was loaded in the loop; load it before the loop, "
                    "or" CURE_OF_FIXED_ADDRESSES,
                    PLACE(scanner), module->name);
}

static void add_relocation(struct scanner *scanner, char *slot, const void *value,
                           struct location location) {
    if (location.kind == LOCATION_HEAP)
        return;
    check_late_library(scanner, module_among_known(value));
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
    void *handle = NULL;
    if (size == sizeof handle)
        memcpy((void *)&handle, slot, sizeof handle);
    if (scanner->new_anchors)
        add_anchor(scanner, slot, NULL);
    else if (!area_is_of_stacks(handle))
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
static void hold_if_systems(struct scanner *scanner, const void *value) {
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
    else if (block && scanner->is_in_mpi_object)
        problem_set(&scanner->findings->problem,
                    "%s lies in memory of %s, which is not saved; complete the request or delete "
                    "the attribute before the iteration ends, or give MPI memory from malloc",
                    PLACE(scanner), block->owner->name);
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

struct holder_search {
    struct block block;
    const char *name;
};

static void look_for_holder(const struct global *variable, void *argument) {
    enum { LARGEST_HOLDER = 4096 };
    struct holder_search *search = argument;
    for (size_t at = 0; !search->name && variable->range.size <= LARGEST_HOLDER &&
                        at + sizeof(char *) <= variable->range.size;
         at += sizeof(char *)) {
        char *value;
        memcpy((void *)&value, variable->range.start + at, sizeof value);
        if (range_holds((struct range){search->block.start, search->block.size}, value))
            search->name = variable->name;
    }
}

static void describe_guess(struct scanner *scanner, const char *slot) {
    struct holder_search search = {0};
    if (scanner->variable || scanner->block_type || !heap_find(slot, &search.block)) {
        problem_set(&scanner->findings->guess, "%s", PLACE(scanner));
        return;
    }
    BUFFER_EACH(scanner->landmarks.roots, const struct root, root)
        if (location_on_stack(root->range.start))
            look_for_holder(&(struct global){root->name, root->range, root->type}, &search);
    globals_each(look_for_holder, &search);
    problem_set(&scanner->findings->guess,
                search.name ? "the heap block of %zu bytes that `%s` points to"
                            : "a heap block of %zu bytes",
                search.block.size, search.name);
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
        describe_guess(scanner, slot);
}

// A virtual table is pointed to past its start.
static bool is_named_by_symbol(void *value) {
    static struct map known = MAP_OF(bool);
    bool is_new, *is_named = map_insert(&known, (uintptr_t)value, &is_new);
    Dl_info symbol;
    if (is_new)
        *is_named = dladdr(value, &symbol) && symbol.dli_sname &&
                    (symbol.dli_saddr == value || strncmp(symbol.dli_sname, "_ZTV", 4) == 0);
    return *is_named;
}

// Where the executable is not position-independent, the C library's blocks lie among the integers.
static void judge_unplaced_word(struct scanner *scanner, char *slot, void *value) {
    const struct foreign_block *block = foreign_find(value);
    bool may_be_integer = (uintptr_t)value <= UINT32_MAX && !scanner->new_anchors &&
                          location_hash(find_anchor(scanner, slot, value)) !=
                              location_hash(location_of(&scanner->landmarks, slot));
    if ((block && block->range.start == value && !may_be_integer) ||
        range_holds(location_environment(), value))
        judge_foreign(scanner, slot, value);
}

// Each process loads the system's plug-ins where it likes, so nothing saved can point to them.
static void judge_word_for_system(struct scanner *scanner, char *slot, void *value,
                                  struct location location, enum pointer_use use) {
    const struct module *module = module_among_known(value);
    bool is_of_cxx = module->class == MODULE_CXX;
    if (!module->is_initial)
        return;
    if (module->moves && (is_named_by_symbol(value) || (use == POINTER_IN_CLOSURE && is_of_cxx)))
        add_relocation(scanner, slot, value, location);
    else if (use == POINTER_IN_LIBRARY || is_of_cxx)
        layout_pin(module);
}

// With fixed addresses, a fixup changes a word only after a rebuild or an update of the system, or
// if it points to the variables of a thread other than the main one.
static void judge_word(struct scanner *scanner, char *slot, void *value, enum pointer_use use) {
    struct location location = location_of(&scanner->landmarks, value);
    const struct module *module = module_among_known(value);
    bool is_library = use == POINTER_IN_LIBRARY;
    if (!location.kind || (location.kind == LOCATION_DEVICE && (uintptr_t)value <= UINT32_MAX)) {
        judge_unplaced_word(scanner, slot, value);
        return;
    }
    if (location.kind == LOCATION_DEVICE) {
        add_relocation(scanner, slot, value, location);
        return;
    }
    bool is_of_thread =
        location.kind == LOCATION_THREAD_LOCAL || ranges_hold(location_thread_frames(), value);
    if (use == POINTER_IN_SET_UP && !is_of_thread)
        return;
    if (module && (!module_is_saved(module) || untyped_is_system_copy(value)))
        judge_word_for_system(scanner, slot, value, location, use);
    else if (module && (is_library || module->class == MODULE_ADOPTED))
        layout_pin(module);
    else if (is_of_thread || (!is_library && is_likely_pointer(value, location)))
        add_relocation(scanner, slot, value, location);
    else if (is_library && location.kind == LOCATION_ROOT)
        layout_pin_stack();
}

void pointers_begin(const struct scanner *scanner) {
    targets.size = 0;
    for (size_t i = 0; i < module_count(); i++)
        BUFFER_PUSH(&targets, struct range, module_at(i)->image.start,
                    module_at(i)->image.size + 1);
    BUFFER_EACH(scanner->landmarks.roots, const struct root, root)
        BUFFER_PUSH(&targets, struct range, root->range.start, root->range.size + 1);
    BUFFER_EACH(thread_locals_all(), const struct thread_block, block)
        BUFFER_PUSH(&targets, struct range, block->range.start, block->range.size + 1);
    BUFFER_PUSH(&targets, struct range, (char *)AREA_OF_ARGUMENTS, HEAP_ZONE_SPAN);
    *(struct range *)buffer_extend(&targets, sizeof(struct range)) = location_environment();
    BUFFER_EACH(device_objects(), const struct device_object, object)
        if (object->role != DEVICE_SETTING)
            BUFFER_PUSH(&targets, struct range, (char *)object->subject,
                        device_object_has_bytes(object) ? object->size + 1 : 1);
    foreign_list_starts(&targets);
    ranges_normalize(&targets);
}

void pointers_guess(struct scanner *scanner, struct range range, enum pointer_use use) {
    void *value;
    for (size_t at = -(uintptr_t)range.start % sizeof value; at + sizeof value <= range.size;
         at += sizeof value) {
        memcpy(&value, range.start + at, sizeof value);
        if (!pointers_is_candidate(value) || (modules_save_all && !ranges_hold(&targets, value)) ||
            ranges_hold(&scanner->findings->skipped, range.start + at))
            continue;
        if (modules_save_all)
            judge_word(scanner, range.start + at, value, use);
        else
            guess(scanner, range.start + at, value, use != POINTER_GUESSED);
    }
}

static bool moves(struct location location) {
    return location.kind != LOCATION_MODULE || module_by_identity(location.key)->moves;
}

static void judge_key(struct scanner *scanner, const void *value, struct location location) {
    const struct module *module = module_among_known(value);
    bool is_on_main_stack =
        location.kind == LOCATION_ROOT && !ranges_hold(location_thread_frames(), value);
    if (modules_save_all && module)
        layout_pin(module);
    else if (modules_save_all && is_on_main_stack)
        layout_pin_stack();
    else if (location.kind != LOCATION_HEAP && moves(location))
        problem_set(&scanner->findings->problem,
                    "%s is the key of a container that is ordered or hashed by address, and "
                    "points outside the heap, where addresses differ between processes; use an "
                    "index as the key, or put the object on the heap",
                    PLACE(scanner));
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
    // In checkpoints of format 1, stdin is a library's memory.
    if (scanner->new_anchors && value == stdin)
        add_anchor(scanner, slot, value);
    struct location location = location_of(&scanner->landmarks, value);
    // A pointer that was never set may lead into a plug-in that only this process's MPI has loaded.
    const struct module *module = module_among_known(value);
    if (location.kind == LOCATION_MODULE && module && module->class == MODULE_SYSTEM &&
        !module->is_initial)
        location = (struct location){0};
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
    if (use == POINTER_KEY)
        judge_key(scanner, value, location);
    if (location.kind)
        add_relocation(scanner, slot, value, location);
    else
        judge_foreign(scanner, slot, value);
    if (!location.kind && scanner->new_anchors && !scanner->answered_for)
        hold_if_systems(scanner, value);
}
