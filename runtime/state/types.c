#include "state/types.h"

#include "base/buffer.h"
#include "state/heap.h"

#include <string.h>

enum { BYTES_NUMBER = 1, POINTER_NUMBER };

static const struct type closure = {.name = "a closure", .kind = RESIL_OPAQUE};

static struct type builtin[] = {
    {.name = "bytes", .size = 1, .kind = RESIL_NUMBER, .number = BYTES_NUMBER},
    {.name = "void *", .size = sizeof(void *), .kind = RESIL_POINTER, .number = POINTER_NUMBER}};
const struct type *const type_bytes = &builtin[0];
const struct type *const type_pointer = &builtin[1];

static struct type *numbered[HEAP_TYPE_LIMIT] = {NULL, &builtin[0], &builtin[1]};
static struct buffer all_types;
static struct map unit_names = MAP_OF(int);
static struct map shared_types = MAP_OF(struct type *);
static struct map serializers = MAP_OF(struct serializer);

static void give_number(struct type *type) {
    if (BUFFER_COUNT(&all_types, struct type *) > HEAP_TYPE_LIMIT - HEAP_TYPE_LIMIT / 16)
        return;
    uint64_t key = hash_mix(
        hash_mix(type->unit ? hash_text(type->unit) : type->identity, type->layout), type->kind);
    while (key % HEAP_TYPE_LIMIT <= POINTER_NUMBER || numbered[key % HEAP_TYPE_LIMIT])
        key = hash_mix(key, 1);
    type->number = key % HEAP_TYPE_LIMIT;
    numbered[type->number] = type;
}

static struct type *create(const struct resil_type *row, const char *unit) {
    struct type *type = checked_calloc(1, sizeof *type);
    *type = (struct type){.name = row->name,
                          .unit = unit,
                          .identity = row->identity,
                          .layout = row->layout,
                          .size = row->size,
                          .alignment = (size_t)row->alignment,
                          .kind = row->kind};
    const struct serializer *serializer = map_find(&serializers, row->identity | 1);
    if (serializer)
        type->serializer = *serializer;
    give_number(type);
    BUFFER_PUSH(&all_types, struct type *, type);
    return type;
}

static struct type *intern(const struct resil_type *row, const char *unit) {
    if (!row->shared)
        return create(row, unit);
    // A unit may know less of a type than another does, so the shape is part of the key.
    uint64_t shape = hash_mix(hash_mix(row->size, row->kind), (uint64_t)row->field_count);
    struct type **known = map_insert(&shared_types, hash_mix(row->identity, shape) | 1, NULL);
    if (!*known)
        *known = create(row, NULL);
    return *known;
}

static void link_type(struct type *type, const struct resil_type *row,
                      const struct resil_unit *unit) {
    if (!type->target && row->kind != RESIL_RECORD)
        type->target = type_of_unit(unit, row->target);
    if (!type->shape && row->shape) {
        type->shape = row->shape;
        type->origin = unit;
    }
    if (type->fields || !row->field_count)
        return;
    type->field_count = (size_t)row->field_count;
    type->fields = checked_calloc(type->field_count, sizeof *type->fields);
    for (int i = 0; i < row->field_count; i++) {
        const struct resil_field *field = &unit->fields[row->first_field + i];
        type->fields[i] =
            (struct field){field->name, field->offset, type_of_unit(unit, field->type)};
    }
}

void types_add_unit(struct resil_unit *unit) {
    struct unit_types *own =
        checked_calloc(1, sizeof *own + (size_t)unit->type_count * sizeof(struct type *));
    own->by_identity = (struct map)MAP_OF(int);
    unit->runtime = own;
    buffer_print(&own->name, "%s", unit->name ? unit->name : "");
    for (int earlier = (*(int *)map_insert(&unit_names, hash_text(own->name.data) | 1, NULL))++;
         earlier > 0; earlier--)
        buffer_print(&own->name, "'");
    for (int i = 0; i < unit->type_count; i++) {
        own->types[i] = intern(&unit->types[i], own->name.data);
        *(int *)map_insert(&own->by_identity, unit->types[i].identity | 1, NULL) = i;
    }
    for (int i = 0; i < unit->type_count; i++)
        link_type(own->types[i], &unit->types[i], unit);
}

void types_add_serializer(const struct type *type, struct serializer serializer) {
    *(struct serializer *)map_insert(&serializers, type->identity | 1, NULL) = serializer;
    BUFFER_EACH(&all_types, struct type *, other)
        if ((*other)->identity == type->identity)
            (*other)->serializer = serializer;
}

const char *types_unit_name(const struct resil_unit *unit) {
    const struct unit_types *own = unit->runtime;
    return own ? own->name.data : "resil.h";
}

const struct buffer *types_all(void) {
    return &all_types;
}

const struct type *type_by_number(unsigned number) {
    return number < HEAP_TYPE_LIMIT ? numbered[number] : NULL;
}

int type_index_by_typeid(const struct resil_unit *unit, const char *pointer_typeid) {
    const struct unit_types *own = unit->runtime;
    if (!own || !pointer_typeid)
        return -1;
    const char *name = pointer_typeid + (*pointer_typeid == '*') + strlen("P");
    name += strspn(name, "VK");
    const int *index = map_find(&own->by_identity, hash_text(name) | 1);
    return index ? *index : -1;
}

const struct type *type_of_variable(const struct resil_unit *unit,
                                    const struct resil_variable *variable,
                                    const struct resil_place *place) {
    const char *name = place->pointer_typeid;
    int index = variable->type >= 0 ? variable->type : type_index_by_typeid(unit, name);
    // Each compiler has its own names for closures.
    if (index < 0 && name && (strstr(name, "EUl") || strstr(name, "$_")))
        return &closure;
    return type_of_unit(unit, index);
}

enum { CODE_OF_BUFFER = 1, CODE_OF_ANY = 3, CODE_IS_SCALAR = 2, LARGEST_SCALAR = 16 };

static uint32_t code_of_elements(const struct type *type) {
    size_t length = strcspn(type->name, "[");
    while (length && type->name[length - 1] == ' ')
        length--;
    return (uint32_t)hash_bytes(type->name, length) << 2 | 1;
}

uint32_t type_pointee_code(const struct type *target) {
    // The runtime's own pointers are to buffers that the program has given to MPI.
    if (target == type_bytes)
        return CODE_OF_BUFFER;
    if (!target || target->size <= 1)
        return CODE_OF_ANY;
    return code_of_elements(target) | (target->size <= LARGEST_SCALAR ? CODE_IS_SCALAR : 0);
}

bool type_may_hold_pointees(const struct type *type, size_t size, uint32_t code) {
    if (size <= sizeof(void *) || code == CODE_OF_BUFFER)
        return false;
    if (code != CODE_OF_ANY && type && type->name[strlen(type->name) - 1] == ']')
        return code_of_elements(type) == (code & ~(uint32_t)CODE_IS_SCALAR);
    // A struct may end with an array of scalars.
    return code & CODE_IS_SCALAR;
}

bool type_code_is_of_scalars(uint32_t code) {
    return code != CODE_OF_ANY && (code & CODE_IS_SCALAR);
}

bool type_is_array_of_pointees(const struct type *type, uint32_t code) {
    return type && type->name[strlen(type->name) - 1] == ']' &&
           code_of_elements(type) == (code & ~(uint32_t)CODE_IS_SCALAR);
}
