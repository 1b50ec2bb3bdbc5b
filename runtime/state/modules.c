#include "state/modules.h"

#include "base/context.h"
#include "base/map.h"
#include "base/sizes.h"
#include "state/module_classes.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <xxhash.h>

// Only callbacks of dl_iterate_phdr add rows, so the loader's lock serves as this table's.
static struct module modules[MODULE_LIMIT];
static atomic_size_t count;
static struct map expected_builds = MAP_OF(uint64_t);
static void (*inspector)(const struct module *module);

bool modules_save_all;
const struct module modules_the_program = {.name = "the program", .class = MODULE_PROGRAM};

uintptr_t module_dynamic_value(const struct module *module, long tag) {
    for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

// The loader relocates these entries on some machines only.
uintptr_t module_dynamic_address(const struct module *module, long tag) {
    uintptr_t value = module_dynamic_value(module, tag);
    return value && value < module->bias ? value + module->bias : value;
}

static uintptr_t later(uintptr_t a, uintptr_t b) {
    return a > b ? a : b;
}

static void measure(struct module *module, const struct dl_phdr_info *info) {
    uintptr_t start = UINTPTR_MAX, end = 0, data_start = 0, data_end = 0, read_only_end = 0;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t from = info->dlpi_addr + segment->p_vaddr, to = from + segment->p_memsz;
        if (segment->p_type == PT_DYNAMIC)
            module->dynamic = (const void *)from;
        if (segment->p_type == PT_GNU_RELRO)
            read_only_end = to;
        if (segment->p_type == PT_TLS) {
            module->tls_image = (struct range){(char *)from, segment->p_filesz};
            module->tls_size = segment->p_memsz;
        }
        if (segment->p_type != PT_LOAD)
            continue;
        start = from < start ? from : start;
        end = later(end, to);
        // patchelf may add a writable segment for the dynamic section; it has no bss.
        if ((segment->p_flags & PF_W) && (!data_end || segment->p_memsz > segment->p_filesz)) {
            data_start = from;
            data_end = to;
        }
    }
    enum { RESERVED_GOT_ENTRIES = 3 };
    uintptr_t got_entries =
        RESERVED_GOT_ENTRIES + module_dynamic_value(module, DT_PLTRELSZ) / sizeof(ElfW(Rela));
    uintptr_t got_end = module_dynamic_address(module, DT_PLTGOT) + got_entries * sizeof(void *);
    data_start = later(data_start, later(read_only_end, got_end));
    module->image = (struct range){(char *)start, end - start};
    module->data = (struct range){(char *)data_start, later(data_end, data_start) - data_start};
}

struct refresh {
    bool seen[MODULE_LIMIT];
};

// Another thread's dlopen lists a module before it relocates it.
static bool is_relocated(const struct module *module) {
#if __GLIBC_PREREQ(2, 35)
    struct dl_find_object object;
    return _dl_find_object(module->image.start, &object) == 0;
#else
    (void)module;
    return context.main_thread;
#endif
}

// After any dlclose, a module may be a fresh copy at its old address.
static void inspect(struct module *module, const struct dl_phdr_info *info) {
    if (!inspector || module->inspected_at == info->dlpi_subs + 1 || !is_relocated(module))
        return;
    module->inspected_at = info->dlpi_subs + 1;
    inspector(module);
}

void modules_set_inspector(void (*inspect_module)(const struct module *module)) {
    inspector = inspect_module;
}

static int visit(struct dl_phdr_info *info, size_t size, void *argument) {
    (void)size;
    struct refresh *refresh = argument;
    const char *slash = strrchr(info->dlpi_name, '/');
    const char *name = slash ? slash + 1 : info->dlpi_name;
    uint32_t identity = (uint32_t)hash_mix(0, hash_text(name));
    size_t index = 0;
    while (index < count &&
           (modules[index].bias != info->dlpi_addr || modules[index].identity != identity))
        index++;
    if (index == MODULE_LIMIT)
        return 0;
    struct module *module = &modules[index];
    refresh->seen[index] = true;
    if (index < count && module->loaded) {
        inspect(module, info);
        return 0;
    }
    *module = (struct module){
        .identity = identity, .serial = module->serial + 1, .tls_id = info->dlpi_tls_modid};
    strncpy(module->name, *name ? name : program_invocation_short_name, sizeof module->name - 1);
    module_classes_assign(module, name);
    module->bias = info->dlpi_addr;
    module->segments = info->dlpi_phdr;
    module->segment_count = info->dlpi_phnum;
    module->moves = info->dlpi_addr != 0;
    module->path = *name ? info->dlpi_name : "/proc/self/exe";
    measure(module, info);
    const uint64_t *build = map_find(&expected_builds, (uint64_t)identity + 1);
    module->is_other_build = build && *build != module_build(module);
    module->loaded = true;
    count += index == count;
    inspect(module, info);
    return 0;
}

void modules_refresh(void) {
    struct refresh refresh = {0};
    size_t known = count;
    dl_iterate_phdr(visit, &refresh);
    for (size_t i = 0; i < known; i++)
        modules[i].loaded = refresh.seen[i];
}

struct module *module_among_known(const volatile void *address) {
    static FAST_THREAD_LOCAL struct module *last;
    if (last && range_holds(last->image, address) && last->loaded)
        return last;
    for (size_t i = 0, known = count; i < known; i++)
        if (range_holds(modules[i].image, address) && modules[i].loaded)
            return last = &modules[i];
    return NULL;
}

struct module *module_of(const volatile void *address) {
    struct module *module = module_among_known(address);
    if (module)
        return module;
    modules_refresh();
    return module_among_known(address);
}

struct module *module_by_identity(uint32_t identity) {
    for (size_t i = 0; i < count; i++)
        if (modules[i].identity == identity && modules[i].loaded)
            return &modules[i];
    return NULL;
}

bool module_has_read_only(const void *address) {
    const struct module *module = module_of(address);
    for (int i = 0; module && i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = (const ElfW(Phdr) *)module->segments + i;
        struct range range = {(char *)(module->bias + segment->p_vaddr), segment->p_memsz};
        if (range_holds(range, address) &&
            (segment->p_type == PT_GNU_RELRO ||
             (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W))))
            return true;
    }
    return false;
}

static uint64_t find_build_id(const char *notes, const ElfW(Phdr) * segment) {
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t content = round_up(at + sizeof *note + note->n_namesz, alignment);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU)
            return XXH3_64bits(notes + content, note->n_descsz);
        at = round_up(content + note->n_descsz, alignment);
    }
    return 0;
}

static uint64_t find_build(const struct module *module) {
    const ElfW(Phdr) *segments = module->segments, *end = segments + module->segment_count;
    uint64_t build = 0;
    for (const ElfW(Phdr) *segment = segments; segment < end && !build; segment++)
        if (segment->p_type == PT_NOTE)
            build = find_build_id((const char *)(module->bias + segment->p_vaddr), segment);
    if (build)
        return build;
    for (const ElfW(Phdr) *segment = segments; segment < end; segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R)
            build = XXH3_64bits_withSeed((const char *)(module->bias + segment->p_vaddr),
                                         segment->p_filesz, build);
    return build;
}

uint64_t module_build(const struct module *module) {
    if (!module->build)
        modules[module_index(module)].build = find_build(module);
    return module->build;
}

void modules_expect(uint32_t identity, uint64_t build) {
    *(uint64_t *)map_insert(&expected_builds, (uint64_t)identity + 1, NULL) = build;
}

size_t module_count(void) {
    return count;
}

struct module *module_at(size_t index) {
    return &modules[index];
}

size_t module_index(const struct module *module) {
    return (size_t)(module - modules);
}

bool module_names(const struct module *module, const char *text) {
    const char *strings = (const char *)module_dynamic_address(module, DT_STRTAB);
    return strings && memmem(strings, module_dynamic_value(module, DT_STRSZ), text, strlen(text));
}

const struct module *modules_find_user_of(const char *text) {
    for (size_t i = 0; i < count; i++)
        if (modules[i].class != MODULE_SYSTEM && modules[i].class != MODULE_CXX &&
            modules[i].loaded && module_names(&modules[i], text))
            return &modules[i];
    return NULL;
}
