#include "state/globals.h"
#include "state/symbol_map.h"
#include "state/symbols.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

struct saved_entry {
    const struct symbol_map_entry *entry;
    struct reader name;
    const char *file;
};

// What has become of a location, by all its entries.
struct place {
    char *address;
    struct saved_entry first, other; // `other` is one that leads elsewhere or nowhere
    struct reader module_name;
};

static struct saved_entry take_entry(struct reader *saved) {
    struct saved_entry taken = {.entry = READER_TAKE(saved, struct symbol_map_entry)};
    taken.name = reader_take_sized(saved);
    taken.file = reader_take_sized(saved).at;
    return taken;
}

static struct map index_variables(void) {
    struct map ranges = MAP_OF(struct range);
    struct buffer label = {0};
    BUFFER_EACH(globals_declarations(), const struct declaration, declaration) {
        label.size = 0;
        globals_print_label(&label, declaration);
        *(struct range *)map_insert(&ranges, hash_bytes(label.data, label.size) | 1, NULL) =
            declaration->global.range;
    }
    buffer_release(&label);
    return ranges;
}

// The loader knows best where a library's symbol is: one executable has a copy of it, the next
// none.
static char *find_symbol(const struct module *module, struct saved_entry saved) {
    const struct symbol *symbol =
        module ? symbols_find(module, saved.name, *saved.file ? saved.file : NULL) : NULL;
    if (symbol && (*symbol->file || module_is_saved(module)))
        return symbol->range.size == saved.entry->size ? symbol->range.start : NULL;
    struct buffer name = {0};
    buffer_print(&name, "%.*s", (int)saved.name.left, saved.name.at);
    char *address = *saved.file ? NULL : dlsym(RTLD_DEFAULT, name.data);
    buffer_release(&name);
    // A library's function may share its name with one that the program no longer has.
    if (saved.entry->size == 1 && module_is_saved(module))
        return NULL;
    return address || !symbol ? address : symbol->range.start;
}

// The linker may keep a string as the tail of a longer one. One that stands alone is preferred.
static char *search_text(const struct module *module, struct reader text, size_t width) {
    char *tail = NULL;
    struct range memory;
    for (int i = 0; (memory = symbols_constant_memory(module, i)).size; i++) {
        char *end = memory.start + memory.size;
        for (char *at = memory.start; (at = memmem(at, (size_t)(end - at), text.at, text.left));
             at++) {
            if ((uintptr_t)at % width)
                continue;
            if (at == memory.start || !at[-1])
                return at;
            tail = tail ? tail : at;
        }
        if (tail)
            break;
    }
    return tail;
}

static char *find_text(const struct module *module, struct saved_entry saved) {
    size_t offset = (size_t)saved.entry->offset, width = saved.entry->size;
    char *whole = search_text(module, saved.name, width);
    if (whole)
        return whole + offset;
    reader_take(&saved.name, offset);
    return search_text(module, saved.name, width);
}

static char *find_address(struct saved_entry saved, const struct map *variables) {
    const struct symbol_map_entry *entry = saved.entry;
    const struct module *module = module_by_identity(entry->location.key);
    char *start = NULL;
    if (entry->kind == SYMBOL_MAP_TEXT)
        return module ? find_text(module, saved) : NULL;
    if (entry->kind == SYMBOL_MAP_SYMBOL)
        start = find_symbol(module, saved);
    if (entry->kind == SYMBOL_MAP_VARIABLE) {
        const struct range *range =
            map_find(variables, hash_bytes(saved.name.at, saved.name.left) | 1);
        start = range && range->size == entry->size ? range->start : NULL;
    }
    return start ? start + entry->offset : NULL;
}

static void note_module(struct translation *translation, struct saved_entry saved,
                        struct map *changed) {
    const struct symbol_map_entry *entry = saved.entry;
    const struct module *module = module_by_identity(entry->location.key);
    if (module && module_build(module) == entry->size)
        return;
    if (!module && !(entry->offset & MODULE_LOADED_AT_START)) {
        modules_expect(entry->location.key, entry->size);
        return;
    }
    translation->is_rebuilt |= module_is_saved(module);
    if (entry->offset & MODULE_MUST_STAY)
        problem_set(&translation->problem,
                    "%.*s: another build, which cannot take over from one that was linked with "
                    "-no-pie or whose memory is saved as a whole",
                    (int)saved.name.left, saved.name.at);
    *(struct reader *)map_insert(changed, (uint64_t)entry->location.key + 1, NULL) = saved.name;
}

static const char *describe(struct saved_entry saved, char *text, size_t size) {
    int length = (int)strnlen(saved.name.at, saved.name.left < 300 ? saved.name.left : 300);
    if (saved.entry->kind == SYMBOL_MAP_VARIABLE)
        snprintf(text, size, "%.*s", length, saved.name.at);
    else if (saved.entry->kind == SYMBOL_MAP_TEXT)
        snprintf(text, size, "the string \"%.*s\"", length, saved.name.at);
    else if (length)
        snprintf(text, size, "`%.*s`", length, saved.name.at);
    else
        snprintf(text, size, "something without a symbol, as in a stripped file");
    return text;
}

#define DESCRIBE(saved) describe(saved, (char[400]){0}, 400)

static void translate(struct location *location, uint32_t role, void *argument) {
    struct translation *translation = argument;
    const struct place *place = map_find(&translation->places, symbol_map_key(*location, role));
    if (!place)
        return;
    int length = (int)place->module_name.left;
    if (!place->address)
        problem_set(&translation->problem,
                    "%.*s: another build, in which Resil cannot find what the state points to: %s",
                    length, place->module_name.at, DESCRIBE(place->first));
    else if (place->other.entry)
        problem_set(&translation->problem,
                    "%.*s: another build, which lays apart %s and %s, and a pointer may belong to "
                    "either; build with the flags of the first",
                    length, place->module_name.at, DESCRIBE(place->first), DESCRIBE(place->other));
    else if (role == LOCATION_IS_PLACE && module_has_read_only(place->address))
        *location = (struct location){0};
    else
        *location = location_in_module(place->address);
}

void translation_open(struct translation *translation, struct reader saved) {
    *translation =
        (struct translation){.visitor = {translate, translation}, .places = MAP_OF(struct place)};
    struct map changed = MAP_OF(struct reader), variables = index_variables();
    while (saved.left) {
        struct saved_entry each = take_entry(&saved);
        if (each.entry->kind == SYMBOL_MAP_MODULE) {
            note_module(translation, each, &changed);
            continue;
        }
        const struct reader *module_name =
            map_find(&changed, (uint64_t)each.entry->location.key + 1);
        if (!module_name)
            continue;
        bool is_new;
        char *address = find_address(each, &variables);
        struct place *place = map_insert(
            &translation->places, symbol_map_key(each.entry->location, each.entry->role), &is_new);
        if (is_new)
            *place = (struct place){.address = address, .first = each, .module_name = *module_name};
        else if (address != place->address)
            place->other = each;
    }
    map_release(&changed);
    map_release(&variables);
}

void translation_close(struct translation *translation) {
    map_release(&translation->places);
}
