#include "state/symbol_map.h"

#include "state/globals.h"
#include "state/symbols.h"

#include <string.h>
#include <wchar.h>

enum { TEXT_LIMIT = 1 << 16 };

static struct buffer symbol_map;
static struct map explained = MAP_OF(bool);
static bool is_listed[MODULE_LIMIT];
static size_t modules_at_start;
static struct buffer variables; // struct declaration, by address

static void add_entry(struct symbol_map_entry entry, struct reader name, const char *file) {
    buffer_append(&symbol_map, &entry, sizeof entry);
    buffer_append_sized(&symbol_map, name.at, name.left);
    buffer_append_sized(&symbol_map, file, strlen(file) + 1);
}

static void list_module(const struct module *module) {
    if (is_listed[module_index(module)])
        return;
    is_listed[module_index(module)] = true;
    bool is_saved_whole = module->class == MODULE_ADOPTED && !modules_save_all;
    int flags = (!module->moves || is_saved_whole ? MODULE_MUST_STAY : 0) |
                (module_index(module) < modules_at_start ? MODULE_LOADED_AT_START : 0);
    add_entry((struct symbol_map_entry){.location = {LOCATION_MODULE, module->identity, 0},
                                        .kind = SYMBOL_MAP_MODULE,
                                        .offset = flags,
                                        .size = module_build(module)},
              (struct reader){module->name, strlen(module->name)}, "");
}

void symbol_map_start(void) {
    modules_at_start = module_count();
    for (size_t i = 0; i < modules_at_start; i++)
        if (module_at(i)->loaded && module_is_saved(module_at(i)) &&
            (module_at(i)->class == MODULE_PROGRAM || !modules_save_all))
            list_module(module_at(i));
}

static int by_address(const void *a, const void *b) {
    const char *left = ((const struct declaration *)a)->global.range.start;
    const char *right = ((const struct declaration *)b)->global.range.start;
    return (left > right) - (left < right);
}

// A variable, or else a symbol.
struct thing {
    struct range range;
    const struct declaration *variable;
    const struct symbol *symbol;
};

// The last item that starts at or before `address`; each has its range at `range_at`.
static const void *last_before(const struct buffer *items, size_t size, size_t range_at,
                               const char *address) {
    size_t low = 0;
    for (size_t high = items->size / size; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (((const struct range *)(items->data + middle * size + range_at))->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? items->data + (low - 1) * size : NULL;
}

static struct thing thing_at(const struct module *module, const char *address) {
    const struct declaration *variable = last_before(
        &variables, sizeof *variable, offsetof(struct declaration, global.range), address);
    if (variable && range_holds(variable->global.range, address))
        return (struct thing){variable->global.range, variable, NULL};
    const struct symbol *symbol =
        last_before(symbols_of(module), sizeof *symbol, offsetof(struct symbol, range), address);
    // Each function has such a string, and only its contents tell whose it is.
    if (symbol && range_holds(symbol->range, address) && !strstr(symbol->name, "__func__") &&
        !strstr(symbol->name, "FUNCTION__"))
        return (struct thing){symbol->range, NULL, symbol};
    return (struct thing){0};
}

static void add_thing(struct symbol_map_entry entry, const struct module *module,
                      const char *address, struct thing thing) {
    entry.offset = address - thing.range.start;
    entry.size = thing.range.size;
    if (thing.variable) {
        struct buffer label = {0};
        globals_print_label(&label, thing.variable);
        entry.kind = SYMBOL_MAP_VARIABLE;
        add_entry(entry, reader_of(&label), "");
        buffer_release(&label);
        return;
    }
    struct reader name = {thing.symbol->name, thing.symbol->name_length};
    bool is_unique = symbols_find(module, name, NULL);
    entry.kind = is_unique || symbols_find(module, name, thing.symbol->file) ? SYMBOL_MAP_SYMBOL
                                                                             : SYMBOL_MAP_NAMELESS;
    add_entry(entry, name, is_unique ? "" : thing.symbol->file);
}

static bool is_character(const char *at, size_t width) {
    uint32_t value = 0;
    memcpy(&value, at, width);
    return value < ' ' ? value && strchr("\a\b\t\n\v\f\r\033", (int)value) : value <= 0x10ffff;
}

static struct range text_around(struct range memory, const char *address, size_t width) {
    const char *start = address, *end = address, *limit = memory.start + memory.size;
    while (start - width >= memory.start && is_character(start - width, width))
        start -= width;
    while (end + width <= limit && is_character(end, width))
        end += width;
    bool is_ended = end + width <= limit && !memcmp(end, "\0\0\0", width);
    return is_ended && end - start < TEXT_LIMIT
               ? (struct range){(char *)start, (size_t)(end - start) + width}
               : (struct range){0};
}

// L"ab" also reads as "a", and bytes after "a" may happen to read as more wide characters.
static bool add_text(struct symbol_map_entry entry, const struct module *module,
                     const char *address) {
    struct range memory;
    for (int i = 0; (memory = symbols_constant_memory(module, i)).size; i++) {
        if (!range_holds(memory, address))
            continue;
        struct range narrow = text_around(memory, address, 1), wide = {0};
        if ((uintptr_t)address % sizeof(wchar_t) == 0 && narrow.size <= 3)
            wide = text_around(memory, address, sizeof(wchar_t));
        bool is_wide = wide.size > 2 * sizeof(wchar_t) && is_character(address, sizeof(wchar_t));
        struct range text = is_wide ? wide : narrow;
        if (!text.size)
            return false;
        entry.kind = SYMBOL_MAP_TEXT;
        entry.offset = address - text.start;
        entry.size = is_wide ? sizeof(wchar_t) : 1;
        add_entry(entry, (struct reader){text.start, text.size}, "");
        return true;
    }
    return false;
}

// Of the symbols, only the program's own tables and C++ function statics can be arrays.
static bool may_own(const struct module *module, struct thing thing, uint32_t code) {
    if (!type_may_hold_pointees(thing.variable ? thing.variable->global.type : NULL,
                                thing.range.size, code))
        return false;
    if (thing.variable)
        return thing.variable->unit;
    const char *name = thing.symbol->name;
    return module->class == MODULE_PROGRAM && strncmp(name, "_ZT", 3) != 0 &&
           !strstr(name, "resil_") &&
           (strncmp(name, "_ZZ", 3) == 0 || module_has_read_only(thing.range.start));
}

static bool add_neighbours(struct symbol_map_entry entry, const struct module *module,
                           const char *address) {
    uint32_t code = entry.role | LOCATION_HAS_OWNER;
    bool found = false;
    struct thing before = thing_at(module, address - 1);
    if (before.range.start + before.range.size == address && may_own(module, before, code)) {
        add_thing(entry, module, address, before);
        found = true;
    }
    for (int distance = 4; distance <= ONE_ELEMENT_LIMIT; distance *= 2) {
        struct thing after = thing_at(module, address + distance);
        if (after.variable && after.range.start == address + distance &&
            may_own(module, after, code)) {
            add_thing(entry, module, address, after);
            found = true;
        }
    }
    BUFFER_EACH(&variables, const struct declaration, variable) {
        if (entry.role & LOCATION_HAS_OWNER)
            break;
        if (variable->unit && type_is_array_of_pointees(variable->global.type, code) &&
            range_holds(module->image, variable->global.range.start))
            add_thing(entry, module, address,
                      (struct thing){variable->global.range, variable, NULL});
    }
    return found;
}

static void explain(struct location *location, uint32_t role, void *unused) {
    (void)unused;
    bool is_new;
    map_insert(&explained, symbol_map_key(*location, role), &is_new);
    const struct module *module = is_new ? module_by_identity(location->key) : NULL;
    if (!module)
        return;
    list_module(module);
    if (variables.size != globals_declarations()->size) {
        variables.size = 0;
        buffer_append(&variables, globals_declarations()->data, globals_declarations()->size);
        buffer_sort(&variables, sizeof(struct declaration), by_address);
    }
    const char *address = module->image.start + location->offset;
    struct symbol_map_entry entry = {
        .location = *location, .role = role, .kind = SYMBOL_MAP_NAMELESS};
    struct thing thing = thing_at(module, address);
    // No pointer of the program's means Resil's own tables.
    if (role != LOCATION_IS_PLACE && thing.symbol && module_is_saved(module) &&
        !thing.symbol->is_function && strncmp(thing.symbol->name, "resil_", strlen("resil_")) == 0)
        thing = (struct thing){0};
    if (thing.range.size)
        add_thing(entry, module, address, thing);
    bool found = thing.range.size || add_text(entry, module, address);
    if (role != LOCATION_IS_PLACE)
        found |= add_neighbours(entry, module, address);
    if (!found)
        add_entry(entry, (struct reader){0}, "");
}

const struct location_visitor symbol_map_collector = {explain, NULL};

struct reader symbol_map_bytes(void) {
    return reader_of(&symbol_map);
}
