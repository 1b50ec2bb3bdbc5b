#include "libc/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { JUMP_SLOT = R_X86_64_JUMP_SLOT, GLOB_DAT = R_X86_64_GLOB_DAT };
#elif defined(__aarch64__)
enum { JUMP_SLOT = R_AARCH64_JUMP_SLOT, GLOB_DAT = R_AARCH64_GLOB_DAT };
#endif

static const void *table_of(const struct module *module, long tag) {
    return (const void *)module_dynamic_address(module, tag);
}

static const void *step(const void *entry, size_t offset) {
    return offset ? (const char *)entry + offset : NULL;
}

// Fills in the version and the library, if they are glibc's.
static void find_version(struct import *import, unsigned index, const char *strings) {
    for (const ElfW(Verneed) *need = table_of(import->module, DT_VERNEED); need;
         need = step(need, need->vn_next))
        for (const ElfW(Vernaux) *version = step(need, need->vn_aux); version;
             version = step(version, version->vna_next))
            if (version->vna_other == index) {
                const char *name = strings + version->vna_name, *file = strings + need->vn_file;
                // Other libraries, such as libcrypt, keep glibc's versions for what was once its.
                if (strncmp(name, "GLIBC_", strlen("GLIBC_")) != 0 || strstr(file, "libcrypt.") ||
                    strstr(file, "libgcc"))
                    return;
                import->version = name;
                import->library = file;
            }
}

static void visit_relocations(const struct module *module, long table, long size,
                              void (*visit)(const struct import *import)) {
    enum { VERSION_INDEX_MASK = 0x7fff };
    const ElfW(Rela) *relocations = table_of(module, table);
    const ElfW(Sym) *symbols = table_of(module, DT_SYMTAB);
    const ElfW(Versym) *versions = table_of(module, DT_VERSYM);
    const char *strings = table_of(module, DT_STRTAB);
    size_t count = module_dynamic_value(module, size) / sizeof *relocations;
    for (size_t i = 0; i < count; i++) {
        size_t type = ELF64_R_TYPE(relocations[i].r_info);
        size_t index = ELF64_R_SYM(relocations[i].r_info);
        // A library that was linked without the function's own does not know its type.
        if (type != JUMP_SLOT &&
            (type != GLOB_DAT || ELF64_ST_TYPE(symbols[index].st_info) != STT_FUNC))
            continue;
        struct import import = {.module = module,
                                .name = strings + symbols[index].st_name,
                                .slot = (void **)(module->bias + relocations[i].r_offset)};
        if (versions)
            find_version(&import, versions[index] & VERSION_INDEX_MASK, strings);
        // A weak import that is missing must stay null.
        if (*import.slot)
            visit(&import);
    }
}

void imports_each(const struct module *module, void (*visit)(const struct import *import)) {
    visit_relocations(module, DT_JMPREL, DT_PLTRELSZ, visit);
    visit_relocations(module, DT_RELA, DT_RELASZ, visit);
}

// The loader protects only the pages that end within the segment.
static bool is_read_only(const struct module *module, uintptr_t page, size_t page_size) {
    for (int i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = (const ElfW(Phdr) *)module->segments + i;
        uintptr_t start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO && page + page_size > start &&
            page + page_size <= start + segment->p_memsz)
            return true;
    }
    return false;
}

// With no key, pkey_mprotect is mprotect without the interposer, which may wait for the loader.
bool import_redirect(const struct import *import, const void *target) {
    size_t size = (size_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)import->slot / size * size;
    bool is_protected = is_read_only(import->module, page, size);
    if (is_protected && pkey_mprotect((void *)page, size, PROT_READ | PROT_WRITE, -1) != 0)
        return false;
    *import->slot = (void *)target;
    return !is_protected || pkey_mprotect((void *)page, size, PROT_READ, -1) == 0;
}

void *import_resolve(const struct import *import) {
    if (!import->version)
        return dlsym(RTLD_DEFAULT, import->name);
    void *function = dlvsym(RTLD_DEFAULT, import->name, import->version);
    void *library = function ? NULL : dlopen(import->library, RTLD_LAZY | RTLD_NOLOAD);
    return library ? dlvsym(library, import->name, import->version) : function;
}

const struct module *imports_runtime(void) {
    static const char own_variable;
    return module_among_known(&own_variable);
}

// Not by dlsym, which passes over some of the interposers.
void *imports_find_in_runtime(const char *name) {
    const struct module *runtime = imports_runtime();
    const ElfW(Sym) *symbols = table_of(runtime, DT_SYMTAB);
    const char *strings = table_of(runtime, DT_STRTAB);
    const ElfW(Word) *hash_table = table_of(runtime, DT_HASH);
    for (size_t i = 0, count = hash_table[1]; i < count; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(strings + symbols[i].st_name, name) == 0)
            return (void *)(runtime->bias + symbols[i].st_value);
    return NULL;
}
