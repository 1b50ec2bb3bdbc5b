#include "fortran/types.h"

#include "base/scalars.h"
#include "common/text.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { WORD = sizeof(void *), DESCRIPTOR_HEAD = 5 * WORD, DIMENSION_SIZE = 3 * WORD };

static int type_of(struct types *types, Dwarf_Die *type);

static struct resil_type *row_at(struct types *types, int index) {
    return BUFFER_AT(&types->rows, struct resil_type, index);
}

// A type is the same in all units that give it the same name and layout.
static int add(struct types *types, struct resil_type row) {
    row.layout = hash_mix(hash_mix(hash_text(row.name), row.size), row.layout);
    row.identity = row.layout;
    row.alignment = row.shared = 1;
    bool is_new;
    int *index = map_insert(&types->by_identity, row.identity | 1, &is_new);
    if (is_new) {
        *index = (int)BUFFER_COUNT(&types->rows, struct resil_type);
        buffer_append(&types->rows, &row, sizeof row);
    }
    return *index;
}

static int add_scalar(struct types *types, const char *name, size_t size, enum form form) {
    return add(types, (struct resil_type){name, .size = size, .target = -1,
                                          .shape = text_format("%c", form)});
}

int types_bytes(struct types *types) {
    return add_scalar(types, "byte", 1, FORM_UNSIGNED);
}

int types_integer(struct types *types) {
    return add_scalar(types, "integer(kind=8)", sizeof(int64_t), FORM_SIGNED);
}

int types_count(struct types *types) {
    int integer = types_integer(types);
    return add(types, (struct resil_type){
                          "the count of a DO loop", .size = 3 * sizeof(int64_t), .target = -1,
                          .shape = text_format("{value 0 @%d,step 8 @%d,left 16 @%d,", integer,
                                               integer, integer)});
}

int types_opaque(struct types *types) {
    return add(types, (struct resil_type){"an object of any type", .size = WORD,
                                          .kind = RESIL_OPAQUE, .target = -1});
}

static int add_pointer(struct types *types, int target) {
    return add(types, (struct resil_type){
                          text_format("pointer to %s",
                                      target < 0 ? "anything" : row_at(types, target)->name),
                          .size = WORD, .kind = RESIL_POINTER, .target = target});
}

// Takes over the name and the shape. A count of 0 runs to the end of its place.
static int add_array(struct types *types, const char *name, int element, size_t count,
                     const char *shape) {
    const struct resil_type *row = row_at(types, element);
    return add(types, (struct resil_type){name, .layout = row->layout, .size = count * row->size,
                                          .kind = row->kind == RESIL_NUMBER && count ? RESIL_NUMBER
                                                                                     : RESIL_ARRAY,
                                          .target = element, .shape = shape});
}

static int add_open_array(struct types *types, int element) {
    return add_array(types, text_format("%s(*)", row_at(types, element)->name), element, 0,
                     text_format("%c1:@%d", FORM_BOUNDED, element));
}

static int add_descriptor(struct types *types, int element, int rank) {
    int pointer = add_pointer(types, element),
        first = (int)BUFFER_COUNT(&types->fields, struct resil_field);
    size_t known = types->rows.size;
    int index = add(
        types, (struct resil_type){
                   text_format("%s with %d deferred bounds", row_at(types, element)->name, rank),
                   .size = DESCRIPTOR_HEAD + ((size_t)rank * DIMENSION_SIZE), .kind = RESIL_RECORD,
                   .target = -1, .first_field = first, .field_count = 1,
                   .shape = text_format("%c@%d", FORM_DESCRIPTOR, element)});
    if (types->rows.size > known)
        BUFFER_PUSH(&types->fields, struct resil_field, "data", 0, pointer);
    return index;
}

static bool read_constant(Dwarf_Die *entry, unsigned name, Dwarf_Sword *value) {
    Dwarf_Attribute attribute;
    Dwarf_Word word;
    if (!dwarf_attr_integrate(entry, name, &attribute))
        return false;
    if (dwarf_whatform(&attribute) == DW_FORM_sdata ||
        dwarf_whatform(&attribute) == DW_FORM_implicit_const)
        return dwarf_formsdata(&attribute, value) == 0;
    if (dwarf_formudata(&attribute, &word) != 0)
        return false;
    *value = (Dwarf_Sword)word;
    return true;
}

// Passes over qualifiers. Returns NULL if it has none.
static Dwarf_Die *inner_type(Dwarf_Die *entry, Dwarf_Die *inner) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), inner) &&
                   dwarf_peel_type(inner, inner) == 0
               ? inner
               : NULL;
}

static int type_of_inner(struct types *types, Dwarf_Die *entry) {
    Dwarf_Die inner;
    return inner_type(entry, &inner) ? type_of(types, &inner) : types_opaque(types);
}

static int rank_of(Dwarf_Die *array) {
    int rank = 0;
    Dwarf_Die range;
    for (int end = dwarf_child(array, &range); !end; end = dwarf_siblingof(&range, &range))
        rank++;
    return rank;
}

static int type_of_array(struct types *types, Dwarf_Die *array) {
    int element = type_of_inner(types, array);
    if (dwarf_hasattr(array, DW_AT_data_location))
        return add_descriptor(types, element, rank_of(array));
    SCOPED_BUFFER(bounds);
    size_t count = 1;
    Dwarf_Die range;
    for (int end = dwarf_child(array, &range); !end; end = dwarf_siblingof(&range, &range)) {
        Dwarf_Sword lower = 1, upper = 0;
        if ((dwarf_hasattr(&range, DW_AT_lower_bound) &&
             !read_constant(&range, DW_AT_lower_bound, &lower)) ||
            !read_constant(&range, DW_AT_upper_bound, &upper) || upper < lower)
            return add_open_array(types, element);
        count *= (size_t)(upper - lower + 1);
        buffer_print(&bounds, "%s%" PRId64 ":%" PRId64, bounds.size ? "," : "", lower, upper);
    }
    return !bounds.size
               ? add_open_array(types, element)
               : add_array(types, text_format("%s(%s)", row_at(types, element)->name, bounds.data),
                           element, count,
                           text_format("%c%s@%d", FORM_BOUNDED, bounds.data, element));
}

static int type_of_string(struct types *types, Dwarf_Die *string) {
    int character = add_scalar(types, "character", 1, FORM_CHARACTER);
    Dwarf_Sword length = 0;
    if (!read_constant(string, DW_AT_byte_size, &length) || !length)
        return character;
    return add_array(types, text_format("character(len=%" PRId64 ")", length), character,
                     (size_t)length, text_format("%c@%d", FORM_ARRAY, character));
}

// Behind a class lies an object of its dynamic type, which has more than the declared one.
static int type_of_class_member(struct types *types, Dwarf_Die *member) {
    Dwarf_Die type;
    if (!inner_type(member, &type) || dwarf_tag(&type) == DW_TAG_base_type)
        return type_of_inner(types, member);
    if (dwarf_tag(&type) == DW_TAG_array_type)
        return add_descriptor(types, types_opaque(types), rank_of(&type));
    return add_pointer(types,
                       text_equal(dwarf_diename(member), "_data") ? types_opaque(types) : -1);
}

// Its layout is that of its members' names and places, since their types may lead back to it.
static uint64_t layout_of_record(Dwarf_Die *record) {
    uint64_t layout = 0;
    Dwarf_Die member, type;
    for (int end = dwarf_child(record, &member); !end; end = dwarf_siblingof(&member, &member)) {
        Dwarf_Sword offset = 0;
        read_constant(&member, DW_AT_data_member_location, &offset);
        layout = hash_mix(hash_mix(layout, (uint64_t)offset),
                          hash_text(dwarf_diename(&member) ? dwarf_diename(&member) : ""));
        for (Dwarf_Die *part = inner_type(&member, &type); part; part = inner_type(part, &type))
            layout = hash_mix(layout, dwarf_diename(part) ? hash_text(dwarf_diename(part))
                                                          : (uint64_t)dwarf_tag(part));
    }
    return layout;
}

static int type_of_record(struct types *types, Dwarf_Die *record) {
    const char *name = dwarf_diename(record) ? dwarf_diename(record) : "a union";
    size_t known = types->rows.size;
    int size = dwarf_bytesize(record);
    int index = add(types, (struct resil_type){text_format("type(%s)", name),
                                               .layout = layout_of_record(record),
                                               .size = size > 0 ? (size_t)size : 0,
                                               .kind = RESIL_RECORD, .target = -1});
    if (types->rows.size == known)
        return index;
    SCOPED_BUFFER(fields);
    struct buffer shape = {0};
    buffer_print(&shape, "%c", FORM_RECORD);
    Dwarf_Die member;
    for (int end = dwarf_child(record, &member); !end; end = dwarf_siblingof(&member, &member)) {
        Dwarf_Sword offset = 0;
        if (dwarf_tag(&member) != DW_TAG_member || !dwarf_diename(&member))
            continue;
        read_constant(&member, DW_AT_data_member_location, &offset);
        int type = text_starts_with(name, "__class_") ? type_of_class_member(types, &member)
                                                      : type_of_inner(types, &member);
        buffer_print(&shape, "%s %" PRId64 " @%d,", dwarf_diename(&member), offset, type);
        if (row_at(types, type)->kind != RESIL_NUMBER)
            BUFFER_PUSH(&fields, struct resil_field, dwarf_diename(&member), (size_t)offset, type);
    }
    struct resil_type *row = row_at(types, index);
    row->kind = fields.size ? RESIL_RECORD : RESIL_NUMBER;
    row->first_field = (int)BUFFER_COUNT(&types->fields, struct resil_field);
    row->field_count = (int)BUFFER_COUNT(&fields, struct resil_field);
    row->shape = shape.data;
    buffer_append(&types->fields, fields.data, fields.size);
    return index;
}

static int type_of_number(struct types *types, Dwarf_Die *type) {
    Dwarf_Sword encoding = 0;
    read_constant(type, DW_AT_encoding, &encoding);
    enum form form = encoding == DW_ATE_float                                  ? FORM_REAL
                     : encoding == DW_ATE_complex_float                        ? FORM_COMPLEX
                     : encoding == DW_ATE_boolean && dwarf_bytesize(type) == 1 ? FORM_BOOLEAN
                                                                               : FORM_SIGNED;
    return add_scalar(types, dwarf_diename(type) ? dwarf_diename(type) : "a number",
                      (size_t)dwarf_bytesize(type), form);
}

static int type_of_pointer(struct types *types, Dwarf_Die *pointer) {
    Dwarf_Die target;
    bool is_to_data = inner_type(pointer, &target) && dwarf_tag(&target) != DW_TAG_subroutine_type;
    return add_pointer(types, is_to_data ? type_of(types, &target) : -1);
}

static int type_of(struct types *types, Dwarf_Die *type) {
    const int *known = map_find(&types->by_entry, (uintptr_t)type->addr);
    if (known)
        return *known;
    int tag = dwarf_tag(type);
    int index = tag == DW_TAG_base_type        ? type_of_number(types, type)
                : tag == DW_TAG_string_type    ? type_of_string(types, type)
                : tag == DW_TAG_array_type     ? type_of_array(types, type)
                : tag == DW_TAG_structure_type ? type_of_record(types, type)
                : tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type
                    ? type_of_pointer(types, type)
                    : types_opaque(types);
    return *(int *)map_insert(&types->by_entry, (uintptr_t)type->addr, NULL) = index;
}

int types_of_variable(struct types *types, Dwarf_Die *variable) {
    return type_of_inner(types, variable);
}

// A dummy may be described as a reference to what it stands for.
int types_of_data(struct types *types, Dwarf_Die *variable) {
    Dwarf_Die type;
    Dwarf_Die *found = inner_type(variable, &type);
    while (found &&
           (dwarf_tag(found) == DW_TAG_pointer_type || dwarf_tag(found) == DW_TAG_reference_type))
        found = inner_type(found, &type);
    if (!found || (dwarf_diename(found) && text_starts_with(dwarf_diename(found), "__class_")))
        return types_opaque(types);
    return dwarf_tag(found) == DW_TAG_array_type && dwarf_hasattr(found, DW_AT_data_location)
               ? add_open_array(types, type_of_inner(types, found))
               : type_of(types, found);
}
