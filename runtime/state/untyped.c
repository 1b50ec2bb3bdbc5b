#include "state/untyped.h"

#include "base/sizes.h"
#include "base/thread.h"
#include "state/globals.h"
#include "state/heap.h"
#include "state/ranges.h"
#include "state/symbols.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
enum { COPY = R_X86_64_COPY, GLOB_DAT = R_X86_64_GLOB_DAT, TLSDESC = R_X86_64_TLSDESC };
#elif defined(__aarch64__)
enum { COPY = R_AARCH64_COPY, GLOB_DAT = R_AARCH64_GLOB_DAT, TLSDESC = R_AARCH64_TLSDESC };
#endif

enum { WORD = sizeof(uint64_t), CHUNK = 4096 };

// Ranges that lie closer are saved as one, if the initial values between them are zero.
enum { LONGEST_JOINED_GAP = 256 };

struct segment {
    struct range range;
    char *initial;
    size_t initial_size; // zeros follow
};

static struct variables {
    uint32_t segments_serial, holes_serial; // of the module that they were found for
    bool has_initial_values;
    struct buffer segments, holes;
} by_module[MODULE_LIMIT];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer excluded, system_copies;
static const char zeros[CHUNK];

// Pages of zeros stay untouched, and so take no memory.
static char *copy_sparsely(const char *bytes, size_t size) {
    char *copy = checked_calloc(size + 1, 1);
    for (size_t at = 0; at < size; at += CHUNK)
        if (memcmp(bytes + at, zeros, smaller(CHUNK, size - at)) != 0)
            memcpy(copy + at, bytes + at, smaller(CHUNK, size - at));
    return copy;
}

static void find_segments(const struct module *module, bool are_initial) {
    struct variables *variables = &by_module[module_index(module)];
    const ElfW(Phdr) *headers = module->segments;
    if (variables->segments_serial == module->serial)
        return;
    variables->segments_serial = module->serial;
    variables->has_initial_values = are_initial;
    BUFFER_EACH(&variables->segments, struct segment, segment)
        free(segment->initial);
    variables->segments.size = 0;
    for (const ElfW(Phdr) *header = headers; header < headers + module->segment_count; header++) {
        char *start = (char *)(module->bias + header->p_vaddr);
        size_t size = are_initial ? header->p_filesz : 0;
        if (header->p_type == PT_LOAD && (header->p_flags & PF_W))
            BUFFER_PUSH(&variables->segments, struct segment, {start, header->p_memsz},
                        copy_sparsely(start, size), size);
    }
}

void untyped_note_initial_values(void) {
    for (size_t i = 0; i < module_count(); i++) {
        const struct module *module = module_at(i);
        bool may_be_saved =
            module->class != MODULE_SYSTEM || (modules_save_all && module->is_initial);
        if (module->loaded && !module->is_listed && may_be_saved)
            find_segments(module, true);
    }
}

bool untyped_reset(const struct module *module) {
    bool is_possible = by_module[module_index(module)].has_initial_values;
    if (is_possible)
        untyped_restore((struct reader){0}, module);
    return is_possible;
}

void untyped_exclude(struct range range) {
    HOLDING(&lock);
    buffer_append(&excluded, &range, sizeof range);
}

// The original is in a library after this one, unless it is this one's.
static bool is_copy_of_system(const char *name) {
    const struct module *owner = module_among_known(dlsym(RTLD_NEXT, name));
    return !owner || owner->is_listed || owner->class == MODULE_SYSTEM ||
           owner->is_changed_by_mpi || (owner->class == MODULE_WATCHED && modules_save_all);
}

// The loader binds functions lazily, and the runtime redirects some.
static void add_relocation_holes(const struct module *module, long table, long size,
                                 struct buffer *holes) {
    const ElfW(Rela) *relocations = (const void *)module_dynamic_address(module, table);
    const ElfW(Sym) *symbols = (const void *)module_dynamic_address(module, DT_SYMTAB);
    const char *strings = (const char *)module_dynamic_address(module, DT_STRTAB);
    for (size_t i = 0; i < module_dynamic_value(module, size) / sizeof *relocations; i++) {
        size_t type = ELF64_R_TYPE(relocations[i].r_info);
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        char *place = (char *)(module->bias + relocations[i].r_offset);
        if (table == DT_JMPREL || type == GLOB_DAT || type == TLSDESC) {
            BUFFER_PUSH(holes, struct range, place, type == TLSDESC ? 2 * WORD : WORD);
        } else if (type == COPY && is_copy_of_system(strings + symbol->st_name)) {
            BUFFER_PUSH(holes, struct range, place, symbol->st_size);
            BUFFER_PUSH(&system_copies, char *, place);
        }
    }
}

static bool has_prefix(const struct symbol *symbol, const char *prefix) {
    return strncmp(symbol->name, prefix, strlen(prefix)) == 0;
}

// LLVM's OpenMP library keeps pointers to its own memory in the locks of named critical sections.
static void add_openmp_holes(const struct module *module, struct buffer *holes) {
    if (!module_names(module, "__kmpc_") && !module_names(module, "GOMP_critical_name"))
        return;
    BUFFER_EACH(symbols_of(module), const struct symbol, symbol)
        if (has_prefix(symbol, ".gomp_critical_user_"))
            buffer_append(holes, &symbol->range, sizeof symbol->range);
}

// For the audit alone. The statics of system headers are set at their first use, which may be in
// the loop.
static void add_cxx_holes(const struct module *module, struct buffer *holes) {
    if (!module_names(module, "__gxx_personality"))
        return;
    BUFFER_EACH(symbols_of(module), const struct symbol, symbol)
        if (has_prefix(symbol, "_ZZ") || has_prefix(symbol, "_ZGV"))
            buffer_append(holes, &symbol->range, sizeof symbol->range);
}

static void find_holes(const struct module *module, struct buffer *holes) {
    enum { RESERVED_GOT_ENTRIES = 3 };
    const ElfW(Phdr) *headers = module->segments;
    holes->size = 0;
    for (const ElfW(Phdr) *header = headers; header < headers + module->segment_count; header++)
        if (header->p_type == PT_GNU_RELRO || header->p_type == PT_DYNAMIC)
            BUFFER_PUSH(holes, struct range, (char *)(module->bias + header->p_vaddr),
                        header->p_memsz);
    if (module_dynamic_value(module, DT_JMPREL))
        BUFFER_PUSH(holes, struct range, (char *)module_dynamic_address(module, DT_PLTGOT),
                    RESERVED_GOT_ENTRIES * sizeof(void *));
    add_relocation_holes(module, DT_JMPREL, DT_PLTRELSZ, holes);
    add_relocation_holes(module, DT_RELA, DT_RELASZ, holes);
    add_openmp_holes(module, holes);
    if (!modules_save_all)
        add_cxx_holes(module, holes);
    ranges_normalize(holes);
}

static const struct variables *variables_of(const struct module *module) {
    struct variables *variables = &by_module[module_index(module)];
    if (variables->holes_serial == module->serial)
        return variables;
    if (!module->is_initial)
        find_segments(module, false);
    find_holes(module, &variables->holes);
    variables->holes_serial = module->serial;
    return variables;
}

bool untyped_is_system_copy(const void *address) {
    variables_of(module_at(0));
    BUFFER_EACH(&system_copies, const void *const, copy)
        if (*copy == address)
            return true;
    return false;
}

static const struct buffer *typed_ranges(void) {
    static struct buffer ranges;
    static uint64_t listed;
    HOLDING(&lock);
    uint64_t version = hash_mix(globals_version(), excluded.size);
    if (listed != version) {
        listed = version;
        ranges.size = 0;
        globals_list(&ranges);
        buffer_append(&ranges, excluded.data, excluded.size);
        ranges_normalize(&ranges);
    }
    return &ranges;
}

typedef void stretch_visitor(const struct segment *segment, struct range stretch, void *argument);

static void each_stretch(const struct module *module, stretch_visitor *visit, void *argument) {
    const struct variables *variables = variables_of(module);
    const struct buffer *typed = typed_ranges();
    BUFFER_EACH(&variables->segments, const struct segment, segment) {
        struct range rest = segment->range;
        for (struct range part; ranges_next_outside(&variables->holes, &rest, &part);)
            for (struct range stretch; ranges_next_outside(typed, &part, &stretch);)
                visit(segment, stretch, argument);
    }
}

static void add_stretch(const struct segment *segment, struct range stretch, void *ranges) {
    (void)segment;
    buffer_append(ranges, &stretch, sizeof stretch);
}

void untyped_list(const struct module *module, struct buffer *ranges) {
    ranges->size = 0;
    each_stretch(module, add_stretch, ranges);
}

// Cuts `*size` so that the values are in one piece.
static const char *initial_at(const struct segment *segment, const char *address, size_t *size) {
    size_t offset = (size_t)(address - segment->range.start);
    if (offset >= segment->initial_size) {
        *size = smaller(*size, CHUNK);
        return zeros;
    }
    *size = smaller(*size, segment->initial_size - offset);
    return segment->initial + offset;
}

// A word that a stretch cuts is visited with its own bytes only.
struct word {
    struct range range;
    uint64_t initial, value;
};

// Moves `rest` past the word. Returns false if there is no word left that differs.
static bool next_changed_word(const struct segment *segment, struct range *rest, struct word *word,
                              bool *passed_values) {
    while (rest->size) {
        size_t lead = (uintptr_t)rest->start % WORD, size = smaller(rest->size, CHUNK);
        const char *initial = initial_at(segment, rest->start, &size);
        bool is_same = size == CHUNK && (uintptr_t)rest->start % CHUNK == 0 &&
                       memcmp(rest->start, initial, size) == 0;
        if (!is_same) {
            size = smaller(size, WORD - lead);
            *word = (struct word){.range = {rest->start, size}};
            memcpy((char *)&word->initial + lead, initial, size);
            memcpy((char *)&word->value + lead, rest->start, size);
        }
        *rest = (struct range){rest->start + size, rest->size - size};
        if (!is_same && word->initial != word->value)
            return true;
        *passed_values |= is_same || word->initial;
    }
    return false;
}

// Initial values may be addresses, which another process has its own of.
static void add_changed(const struct segment *segment, struct range rest, void *argument) {
    struct buffer *ranges = argument;
    bool is_apart = true;
    for (struct word word; next_changed_word(segment, &rest, &word, &is_apart); is_apart = false) {
        struct range *last =
            is_apart ? NULL
                     : BUFFER_AT(ranges, struct range, BUFFER_COUNT(ranges, struct range) - 1);
        if (last && word.range.start <= last->start + last->size + LONGEST_JOINED_GAP)
            last->size = (size_t)(word.range.start - last->start) + word.range.size;
        else
            buffer_append(ranges, &word.range, sizeof word.range);
    }
}

void untyped_list_changed(const struct module *module, struct buffer *ranges) {
    ranges->size = 0;
    each_stretch(module, add_changed, ranges);
}

static void add_to_digest(const struct segment *segment, struct range rest, void *digest) {
    for (struct word word; next_changed_word(segment, &rest, &word, &(bool){false});)
        *(uint64_t *)digest +=
            hash_mix(hash_mix(0, (uintptr_t)word.range.start / WORD), word.initial ^ word.value);
}

uint64_t untyped_digest(const struct module *module) {
    uint64_t digest = 0;
    each_stretch(module, add_to_digest, &digest);
    return digest;
}

static void add_heap_pointers(const struct segment *segment, struct range rest, void *digest) {
    for (struct word word; next_changed_word(segment, &rest, &word, &(bool){false});)
        if (heap_contains((void *)word.value))
            *(uint64_t *)digest += hash_mix(0, word.value);
}

uint64_t untyped_digest_heap_pointers(const struct module *module) {
    uint64_t digest = 0;
    each_stretch(module, add_heap_pointers, &digest);
    return digest;
}

void untyped_save(struct buffer *image, const struct module *module) {
    static struct buffer changed;
    untyped_list_changed(module, &changed);
    BUFFER_EACH(&changed, const struct range, range) {
        BUFFER_PUSH(image, uint64_t, (uint64_t)(range->start - module->image.start));
        buffer_append_sized(image, range->start, range->size);
    }
}

static void reset_outside(const struct segment *segment, struct range rest, void *saved_ranges) {
    for (struct range part; ranges_next_outside(saved_ranges, &rest, &part);)
        for (struct word word; next_changed_word(segment, &part, &word, &(bool){false});)
            memcpy(word.range.start, (char *)&word.initial + (uintptr_t)word.range.start % WORD,
                   word.range.size);
}

void untyped_restore(struct reader saved, const struct module *module) {
    struct buffer ranges = {0};
    while (saved.left) {
        char *start = module->image.start + *READER_TAKE(&saved, uint64_t);
        struct reader bytes = reader_take_sized(&saved);
        BUFFER_PUSH(&ranges, struct range, memcpy(start, bytes.at, bytes.left), bytes.left);
    }
    each_stretch(module, reset_outside, &ranges);
    buffer_release(&ranges);
}
