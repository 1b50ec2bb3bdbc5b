#include "replay/portions.h"

#include "files/copy.h"
#include "state/anonymous.h"
#include "state/devices/devices.h"
#include "state/globals.h"
#include "state/heap.h"
#include "state/ranges.h"
#include "state/thread_locals.h"
#include "state/untyped.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { LARGE_PORTION = 64 << 10 };

static struct buffer mapped; // struct range

struct cutter {
    void (*visit)(const struct portion *portion, void *argument);
    void *argument;
    struct portion portion;
    uint64_t key; // of the whole
    struct map names, addresses;
};

static void survey_mappings(void) {
    struct buffer text = {0};
    mapped.size = 0;
    copy_whole_file("/proc/self/maps", &text);
    for (char *line = text.data; line && *line; line += *line == '\n') {
        uintptr_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
        BUFFER_PUSH(&mapped, struct range, (char *)start, end - start + 1);
        line += strcspn(line, "\n");
    }
    ranges_normalize(&mapped);
    buffer_release(&text);
}

static void emit(struct cutter *cutter, struct range range, const struct type *element) {
    struct portion *portion = &cutter->portion;
    portion->key = hash_mix(cutter->key, (uint64_t)(range.start - portion->whole.range.start)) | 1;
    portion->range = range;
    portion->element = element;
    cutter->visit(portion, cutter->argument);
}

static void cut(struct cutter *cutter, struct object object) {
    if (object.range.size <= SMALL_PORTION) {
        emit(cutter, object.range, NULL);
        return;
    }
    object = values_open(object);
    if (!object.is_array && values_form(object.type) == FORM_RECORD) {
        struct reader name;
        struct object member;
        const char *last = NULL; // bit-fields share bytes
        for (const char *rest = NULL; values_next_member(object, &rest, &name, &member);) {
            if (member.range.start != last)
                cut(cutter, member);
            last = member.range.start;
        }
        return;
    }
    size_t size = object.is_array && object.type && object.type->size ? object.type->size : 1;
    size_t step = size > LARGE_PORTION ? size : LARGE_PORTION / size * size;
    for (size_t at = 0; at < object.range.size; at += step) {
        size_t left = object.range.size - at;
        struct range part = {object.range.start + at, left < step ? left : step};
        if (size > LARGE_PORTION && left >= size)
            cut(cutter, (struct object){part, object.type, false});
        else
            emit(cutter, part, object.type);
    }
}

// A reference, or a clause, may name a variable once more.
static void cut_variable(struct cutter *cutter, struct global variable, uint64_t name) {
    size_t *known_size = map_insert(&cutter->addresses, (uintptr_t)variable.range.start, NULL);
    if (*known_size >= variable.range.size)
        return;
    *known_size = variable.range.size;
    const struct type *type = variable.type;
    bool is_array = type && type->size && type->size < variable.range.size;
    cutter->key = hash_mix(name, ++*(uint64_t *)map_insert(&cutter->names, name | 1, NULL));
    cutter->portion =
        (struct portion){.whole = {variable.range, type, is_array}, .variable = variable.name};
    cut(cutter, cutter->portion.whole);
}

// The name of a C++ function static does not outlast a restore.
static void cut_static(const struct global *global, void *cutter) {
    cut_variable(cutter, *global, global->type ? global->type->layout : 0);
}

static void cut_block(const struct block *block, void *argument) {
    struct cutter *cutter = argument;
    uintptr_t address = (uintptr_t)block->start;
    if ((address - HEAP_BASE) / HEAP_ZONE_SPAN == HEAP_TRAFFIC_ZONE)
        return;
    bool is_typed = block->shape == BLOCK_ELEMENTS || block->shape == BLOCK_HEADER;
    const struct type *type = is_typed ? type_by_number(block->type) : NULL;
    bool is_single = type && type->size == block->size && values_form(type) == FORM_RECORD;
    cutter->key = hash_mix(0, address);
    cutter->portion = (struct portion){
        .pool = block->size <= SMALL_PORTION ? hash_mix(0, address / LARGE_PORTION) | 1 : 0,
        .whole = {{block->start, block->size}, type, !is_single}};
    cut(cutter, cutter->portion.whole);
}

// Another build lays these out anew, and then its own set-up's values stay.
static void cut_untyped(struct cutter *cutter, const struct module *module) {
    static struct buffer ranges;
    enum { GREATEST_IN_SMALL_PORTIONS = 1 << 20 };
    // To find the build of a library with no id takes reading all of it.
    uint64_t build = module->class == MODULE_PROGRAM
                         ? module_build(module)
                         : hash_mix(module->identity, module->image.size);
    untyped_list(module, &ranges);
    BUFFER_EACH(&ranges, const struct range, range) {
        size_t step = range->size > GREATEST_IN_SMALL_PORTIONS ? range->size : SMALL_PORTION;
        for (size_t at = 0; at < range->size; at += step) {
            struct range part = {range->start + at,
                                 range->size - at < step ? range->size - at : step};
            cut_variable(cutter, (struct global){module->name, part, NULL},
                         hash_mix(build, (uint64_t)(part.start - module->image.start)));
        }
    }
}

static void cut_memory_without_types(struct cutter *cutter) {
    for (size_t i = 0; modules_save_all && i < module_count(); i++)
        if (module_at(i)->loaded && module_is_saved(module_at(i)))
            cut_untyped(cutter, module_at(i));
    BUFFER_EACH(thread_locals_all(), const struct thread_block, block)
        cut_variable(cutter, (struct global){"the thread-local variables", block->range, NULL},
                     hash_mix(hash_mix(block->module->identity, block->thread),
                              thread_locals_layout(block->module)));
    BUFFER_EACH(anonymous_ranges(), const struct anonymous_range, mapped)
        cut_variable(cutter, (struct global){"memory from mmap", mapped->range, NULL},
                     hash_mix(0, (uintptr_t)mapped->range.start));
}

void portions_each(const struct buffer *roots,
                   void (*visit)(const struct portion *portion, void *argument), void *argument) {
    struct cutter cutter = {visit, argument, .names = MAP_OF(uint64_t),
                            .addresses = MAP_OF(size_t)};
    survey_mappings();
    BUFFER_EACH(globals_declarations(), const struct declaration, each) {
        const char *scope = each->scope ? each->scope : "";
        if (!each->unit)
            *(size_t *)map_insert(&cutter.addresses, (uintptr_t)each->global.range.start, NULL) =
                SIZE_MAX;
        else if (module_among_known(each->global.range.start))
            cut_variable(&cutter, each->global,
                         hash_mix(hash_mix(hash_text(each->global.name), hash_text(scope)),
                                  hash_text(each->unit)));
    }
    globals_each(cut_static, &cutter);
    BUFFER_EACH(roots, const struct root, root)
        if (root->range.start && root->storage != RESIL_SKIPPED &&
            (location_on_stack(root->range.start) ||
             (root->storage == RESIL_KEPT && !heap_contains(root->range.start) &&
              !devices_holding(root->range.start).access)))
            cut_variable(
                &cutter, (struct global){root->name, root->range, root->type},
                hash_mix(hash_text(root->name), root->site ? hash_text(root->site->function) : 0));
    heap_each_block(cut_block, &cutter);
    cut_memory_without_types(&cutter);
    map_release(&cutter.names);
    map_release(&cutter.addresses);
}

static bool is_address(uintptr_t word) {
    const uintptr_t lowest = HEAP_BASE + HEAP_ZONES * HEAP_ZONE_SPAN, highest = (uintptr_t)1 << 48;
    return word >= lowest && word < highest &&
           (ranges_hold(&mapped, (void *)word) || location_on_stack((void *)word));
}

const char *portion_bytes(const struct portion *portion) {
    static struct buffer copy;
    struct range range = portion->range;
    if (type_is_plain(portion->element) && !location_on_stack(range.start))
        return range.start;
    copy.size = 0;
    buffer_append(&copy, range.start, range.size);
    uintptr_t word;
    for (size_t at = -(uintptr_t)range.start % sizeof word; at + sizeof word <= range.size;
         at += sizeof word) {
        memcpy(&word, copy.data + at, sizeof word);
        if (is_address(word))
            memset(copy.data + at, 0, sizeof word);
    }
    return copy.data;
}

// Integers and addresses read as reals of absurd magnitudes.
static inline void add_reals(struct portion_digest *digest, uint64_t key, const char *bytes,
                             size_t count, size_t size) {
    const double least = size == sizeof(float) ? 1e-36 : 1e-150;
    double sum = 0, magnitude = 0;
    uint64_t rest = 0;
    for (size_t i = 0; i < count; i++) {
        union {
            uint64_t bits;
            float single;
            double twice;
        } word = {0};
        memcpy(&word, bytes + i * size, size);
        double real = size == sizeof(float) ? word.single : word.twice;
        uint64_t weight = (key + 2 * i) * 0x9e3779b97f4a7c15U;
        if (fabs(real) > least && fabs(real) < 1 / least) {
            sum += real * (1 + (double)(int64_t)(weight >> 44) * 0x1p-20);
            magnitude += fabs(real);
        } else {
            rest += word.bits * weight;
        }
    }
    digest->hash_of_rest += rest;
    digest->weighted_sum += sum;
    // Errors of rounding mostly cancel.
    digest->tolerance += magnitude * values_tolerance(size) / sqrt((double)count + 1);
}

void portion_digest_add(struct portion_digest *digest, const struct portion *portion) {
    const char *bytes = portion_bytes(portion);
    size_t size = portion->range.size, tail = size % sizeof(double);
    const struct type *type = portion->element ? portion->element : portion->whole.type;
    while (values_form(type) == FORM_ARRAY)
        type = values_element(type);
    digest->hash += XXH3_64bits_withSeed(bytes, size, portion->key);
    if (values_form(type) == FORM_REAL && type->size == sizeof(float)) {
        add_reals(digest, portion->key, bytes, size / sizeof(float), sizeof(float));
    } else if (type_is_plain(type) && values_form(type) && strchr("iucb", values_form(type))) {
        digest->hash_of_rest += XXH3_64bits_withSeed(bytes, size, portion->key);
    } else {
        add_reals(digest, portion->key, bytes, size / sizeof(double), sizeof(double));
        digest->hash_of_rest += XXH3_64bits_withSeed(bytes + size - tail, tail, portion->key);
    }
}

bool portion_digests_are_close(const struct portion_digest *left,
                               const struct portion_digest *right) {
    return left->hash_of_rest == right->hash_of_rest &&
           fabs(left->weighted_sum - right->weighted_sum) <= left->tolerance;
}
