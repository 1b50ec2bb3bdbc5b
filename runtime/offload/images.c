#include "offload/images.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

struct image {
    const char *start, *end;
    const void *entries[2];
};

struct descriptor {
    int32_t count;
    const struct image *images;
};

static char hidden[256];

// Those of the compiler, of its runtime on the device, and of Resil's tables.
static bool is_of_tools(const char *name) {
    static const char *const starts[] = {".",      "__",       "_ZN4ompx",   "_ZTV",
                                         "_ZTI",   "_ZGV",     "completed.", "DW.ref.",
                                         "resil_", "_DYNAMIC", "_GLOBAL_"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return strstr(name, ".resil_");
}

// Clang gives the table only the variables that other files could name.
static void examine(const char *file) {
    const Elf64_Ehdr *header = (const void *)file;
    const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
    const char *section_names = file + sections[header->e_shstrndx].sh_offset;
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        const Elf64_Sym *symbol = (const void *)(file + table->sh_offset);
        for (size_t left = table->sh_type == SHT_SYMTAB ? table->sh_size / sizeof *symbol : 0; left;
             left--, symbol++) {
            if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT ||
                symbol->st_shndx >= header->e_shnum || ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL)
                continue;
            const Elf64_Shdr *home = &sections[symbol->st_shndx];
            const char *name = file + sections[table->sh_link].sh_offset + symbol->st_name;
            bool is_registered =
                ELF64_ST_BIND(symbol->st_info) == STB_WEAK && strncmp(name, "_ZZ", 3) != 0;
            bool is_variable = symbol->st_size && (home->sh_flags & SHF_WRITE) &&
                               !strstr(section_names + home->sh_name, ".rel.ro") &&
                               !strstr(section_names + home->sh_name, ".shared");
            if (is_variable && !is_registered && !is_of_tools(name) && !services->is_trusted(name))
                snprintf(hidden, sizeof hidden, "%s", name);
        }
    }
}

void images_examine(const void *descriptor) {
    const struct descriptor *all = descriptor;
    for (int i = 0; services && i < all->count; i++)
        if (memcmp(all->images[i].start, ELFMAG, SELFMAG) == 0)
            examine(all->images[i].start);
}

void images_audit(struct problem *problem) {
    if (*hidden)
        services->set_problem(
            problem,
            "`%s` is a static variable on a device, where OpenMP gives no way to read it; make it "
            "a global one without `static`, or run with --trust '%s' if it never changes",
            hidden, hidden);
}
