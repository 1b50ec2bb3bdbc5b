#include "state/owners.h"

#include "state/globals.h"

static bool expects_rebuilds;

void owners_expect_rebuilds(void) {
    expects_rebuilds = true;
}

static void note_arrival(struct anchors *anchors, struct location slot, const char *value) {
    *(const char **)map_insert(&anchors->inner_values, location_hash(slot), NULL) = value;
    bool is_new;
    struct location *holder = map_insert(&anchors->inner_slots, (uintptr_t)value, &is_new);
    // Two that are equal in this build may not be in the next.
    *holder = is_new ? slot : (struct location){0};
}

static struct location find_holder(const struct anchors *anchors, struct location slot,
                                   const char *value) {
    const char *const *before = map_find(&anchors->inner_values, location_hash(slot));
    if (before && *before == value)
        return slot;
    const struct location *other = map_find(&anchors->inner_slots, (uintptr_t)value);
    return other ? *other : (struct location){0};
}

static struct range global_at(const char *address) {
    static struct range last;
    BUFFER_EACH(globals_declarations(), const struct declaration, declaration) {
        if (range_holds(last, address))
            break;
        last = declaration->global.range;
    }
    return range_holds(last, address) ? last : (struct range){0};
}

// A later build checks the pointers of set-up. One to the start of a variable, or into the variable
// that set-up aimed it at, is taken for that variable's.
static bool may_be_anywhere(const struct scanner *scanner, struct location slot, const char *value,
                            struct location location, uint32_t code) {
    if (!type_code_is_of_scalars(code) ||
        map_find(&scanner->anchors->inner_slots, (uintptr_t)value))
        return false;
    struct range variable =
        location.kind == LOCATION_ROOT
            ? BUFFER_AT(scanner->landmarks.roots, struct root, location.key)->range
            : global_at(value);
    const char *const *first = map_find(&scanner->anchors->inner_values, location_hash(slot));
    return value != variable.start && !(first && range_holds(variable, *first));
}

// Appends a fixup for each other variable on the stack that the pointer may belong to.
static void list_other_roots(const struct buffer *roots, const char *value,
                             struct location location, uint32_t code, bool is_anywhere,
                             struct buffer *fixups) {
    const struct root *first = BUFFER_AT(roots, struct root, 0);
    bool is_astray = (uint64_t)location.offset > first[location.key].range.size;
    BUFFER_EACH(roots, const struct root, root) {
        struct location other = {LOCATION_ROOT, (uint32_t)(root - first),
                                 value - root->range.start};
        bool is_near = other.offset == (int64_t)root->range.size ||
                       (other.offset < 0 && other.offset >= -ONE_ELEMENT_LIMIT);
        if (other.key != location.key &&
            (is_near || is_astray ||
             (is_anywhere && type_is_array_of_pointees(root->type, code))) &&
            location_on_stack(root->range.start) &&
            type_may_hold_pointees(root->type, root->range.size, code))
            BUFFER_PUSH(fixups, struct fixup, location, other, FIXUP_EITHER, 0);
    }
}

static bool is_in_data(struct location location, const char *value, uint32_t code) {
    const struct module *module =
        location.kind == LOCATION_MODULE ? module_by_identity(location.key) : NULL;
    return module && module->class == MODULE_PROGRAM &&
           (value >= module->data.start - ONE_ELEMENT_LIMIT || type_code_is_of_scalars(code));
}

uint32_t owners_note(struct scanner *scanner, struct location slot, const char *value,
                     struct location location, uint32_t pointee_code) {
    bool is_on_stack = location.kind == LOCATION_ROOT;
    if (!expects_rebuilds || !slot.kind ||
        (!is_on_stack && !is_in_data(location, value, pointee_code)))
        return pointee_code;
    if (scanner->new_anchors) {
        if (location_is_repeatable(slot))
            note_arrival(scanner->new_anchors, slot, value);
        return pointee_code;
    }
    bool is_anywhere = may_be_anywhere(scanner, slot, value, location, pointee_code);
    struct buffer *fixups = &scanner->findings->fixups;
    size_t before = fixups->size;
    if (is_on_stack)
        list_other_roots(scanner->landmarks.roots, value, location, pointee_code, is_anywhere,
                         fixups);
    bool is_in_doubt =
        is_on_stack ? fixups->size > before : globals_lie_beside(value, pointee_code);
    struct location holder =
        is_in_doubt ? find_holder(scanner->anchors, slot, value) : (struct location){0};
    if (holder.kind) {
        fixups->size = before;
        BUFFER_PUSH(fixups, struct fixup, slot, holder, FIXUP_AS_SET_UP, 0);
    }
    return is_anywhere ? pointee_code & ~(uint32_t)LOCATION_HAS_OWNER : pointee_code;
}
