#include "state/globals.h"

#include "base/context.h"
#include "base/map.h"
#include "state/location.h"

#include <pthread.h>
#include <string.h>

struct function_static {
    struct global global;
    char *guard;
    char *pristine; // its bytes before the program touched it; null for zeros
};

struct guard {
    char *address;
    bool paired;
    bool in_image;
};

struct saved_static {
    struct location place;
    struct location guard; // nowhere if it has none; `place` is nowhere for a guard alone
    uint64_t size;
    uint64_t type;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer declarations, globals, statics;
static struct map addresses = MAP_OF(bool);
static struct map starts = MAP_OF(struct global), ends = MAP_OF(struct global);
static struct map guards = MAP_OF(struct guard);
static FAST_THREAD_LOCAL char *last_guard_here;
static char *last_guard_anywhere;

// A compiler may work out a constant that the language leaves to run time, as gcc does with pow().
static bool is_new_variable(const void *address) {
    bool is_new;
    map_insert(&addresses, (uintptr_t)address, &is_new);
    return is_new && !module_has_read_only(address);
}

void globals_declare(struct declaration declaration) {
    struct range range = declaration.global.range;
    if (!range.start || !range.size || map_find(&addresses, (uintptr_t)range.start))
        return;
    buffer_append(&declarations, &declaration, sizeof declaration);
    *(struct global *)map_insert(&starts, (uintptr_t)range.start, NULL) = declaration.global;
    *(struct global *)map_insert(&ends, (uintptr_t)range.start + range.size, NULL) =
        declaration.global;
    if (is_new_variable(range.start))
        buffer_append(&globals, &declaration.global, sizeof declaration.global);
}

const struct buffer *globals_declarations(void) {
    return &declarations;
}

static bool may_own(const struct map *edges, const char *edge, uint32_t code) {
    const struct global *global = map_find(edges, (uintptr_t)edge);
    return global && type_may_hold_pointees(global->type, global->range.size, code);
}

bool globals_lie_beside(const char *address, uint32_t pointee_code) {
    bool found = may_own(&ends, address, pointee_code);
    for (int distance = 4; distance <= ONE_ELEMENT_LIMIT; distance *= 2)
        found |= may_own(&starts, address + distance, pointee_code);
    return found;
}

void globals_print_label(struct buffer *text, const struct declaration *declaration) {
    buffer_print(text, "the variable `%s`", declaration->global.name);
    if (declaration->scope)
        buffer_print(text, " in `%s`", declaration->scope);
    buffer_print(text, " of %s", declaration->unit ? declaration->unit : "Resil");
}

static struct guard *note_guard(char *address) {
    struct guard *guard = map_insert(&guards, (uintptr_t)address, NULL);
    guard->address = address;
    return guard;
}

static void add_static(struct global global, char *guard) {
    if (!is_new_variable(global.range.start))
        return;
    char *pristine = NULL;
    if (guard)
        note_guard(guard)->paired = true;
    else
        pristine =
            memcpy(checked_calloc(1, global.range.size), global.range.start, global.range.size);
    BUFFER_PUSH(&statics, struct function_static, global, guard, pristine);
}

// Another thread may have run the initializer, and the compiler may have needed no guard at all.
static char *unpaired_guard(void) {
    char *candidates[] = {last_guard_here, last_guard_anywhere};
    for (size_t i = 0; i < 2; i++)
        if (candidates[i] && !note_guard(candidates[i])->paired)
            return candidates[i];
    return NULL;
}

void globals_add_static(struct global global, bool guarded) {
    pthread_mutex_lock(&lock);
    add_static(global, guarded ? unpaired_guard() : NULL);
    pthread_mutex_unlock(&lock);
}

void globals_guard_released(void *guard) {
    pthread_mutex_lock(&lock);
    last_guard_here = last_guard_anywhere = note_guard(guard)->address;
    pthread_mutex_unlock(&lock);
}

static bool is_present(const void *variable) {
    const struct module *module = module_among_known(variable);
    return module && !module->is_dormant;
}

void globals_each(void (*visit)(const struct global *global, void *argument), void *argument) {
    BUFFER_EACH(&globals, const struct global, global)
        if (is_present(global->range.start))
            visit(global, argument);
    BUFFER_EACH(&statics, const struct function_static, entry)
        if (is_present(entry->global.range.start))
            visit(&entry->global, argument);
}

static void add_range(const struct global *global, void *ranges) {
    buffer_append(ranges, &global->range, sizeof global->range);
}

void globals_list(struct buffer *ranges) {
    enum { GUARD_SIZE = 8 };
    globals_each(add_range, ranges);
    BUFFER_EACH(&statics, const struct function_static, entry)
        if (entry->guard)
            BUFFER_PUSH(ranges, struct range, entry->guard, GUARD_SIZE);
}

uint64_t globals_version(void) {
    uint64_t version = hash_mix(0, globals.size + statics.size);
    for (size_t i = 0; i < module_count(); i++)
        if (module_at(i)->class == MODULE_PROGRAM)
            version = hash_mix(version, module_at(i)->loaded && !module_at(i)->is_dormant);
    return version;
}

void globals_save_statics(struct buffer *image) {
    BUFFER_EACH(&statics, const struct function_static, entry) {
        const struct global *global = &entry->global;
        if (is_present(global->range.start))
            BUFFER_PUSH(image, struct saved_static, location_in_module(global->range.start),
                        location_in_module(entry->guard && *entry->guard ? entry->guard : NULL),
                        global->range.size, global->type ? global->type->number : 0);
    }
    size_t cursor = 0;
    for (const struct guard *guard; (guard = map_next(&guards, &cursor));)
        if (!guard->paired && module_among_known(guard->address) && *guard->address)
            BUFFER_PUSH(image, struct saved_static, .guard = location_in_module(guard->address));
}

void globals_each_location(struct reader saved, const struct location_visitor *visitor) {
    while (saved.left) {
        const struct saved_static *entry = READER_TAKE(&saved, struct saved_static);
        location_visit(visitor, &entry->place, LOCATION_IS_PLACE);
        location_visit(visitor, &entry->guard, LOCATION_IS_PLACE);
    }
}

// One that the image has may hold locks that threads wait on, so it is not cleared.
static void reset_statics(struct reader saved) {
    struct map in_image = MAP_OF(bool);
    while (saved.left) {
        char *place = location_module_address(READER_TAKE(&saved, struct saved_static)->place);
        if (place)
            map_insert(&in_image, (uintptr_t)place, NULL);
    }
    BUFFER_EACH(&statics, const struct function_static, entry) {
        struct range range = entry->global.range;
        if (!module_among_known(range.start) || map_find(&in_image, (uintptr_t)range.start))
            continue;
        if (entry->pristine)
            memcpy(range.start, entry->pristine, range.size);
        else
            memset(range.start, 0, range.size);
    }
    map_release(&in_image);
}

void globals_restore_statics(struct reader saved) {
    reset_statics(saved);
    while (saved.left) {
        const struct saved_static *entry = READER_TAKE(&saved, struct saved_static);
        char *place = location_module_address(entry->place);
        char *guard = location_module_address(entry->guard);
        if (place)
            add_static((struct global){"a function static",
                                       {place, entry->size},
                                       type_by_number((unsigned)entry->type)},
                       guard);
        if (guard)
            note_guard(guard)->in_image = true;
        // A guard alone stands for a static that is not saved. If unset here, it stays so.
        if (place && guard)
            *guard = 1;
    }
    size_t cursor = 0;
    for (struct guard *guard; (guard = map_next(&guards, &cursor)); guard->in_image = false)
        if (!guard->in_image && module_among_known(guard->address))
            *guard->address = 0;
}
