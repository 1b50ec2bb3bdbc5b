#include "common/imports.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool read_at(int file, Elf64_Off offset, void *bytes, size_t size) {
    return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int file, const Elf64_Ehdr *header, size_t index, Elf64_Shdr *section) {
    return read_at(file, header->e_shoff + index * sizeof *section, section, sizeof *section);
}

// The place of an entry's name among the strings, or 0 if the entry is not wanted.
typedef size_t name_finder(const void *entry);

static size_t name_if_undefined(const void *entry) {
    const Elf64_Sym *symbol = entry;
    return symbol->st_shndx == SHN_UNDEF ? symbol->st_name : 0;
}

static size_t name_if_needed(const void *entry) {
    Elf64_Dyn item;
    memcpy(&item, entry, sizeof item);
    return item.d_tag == DT_NEEDED ? item.d_un.d_val : 0;
}

static void add_names(struct words *imports, int file, const Elf64_Shdr *table,
                      const Elf64_Shdr *strings, name_finder *find) {
    char *names = strings->sh_size < SIZE_MAX ? calloc(strings->sh_size + 1, 1) : NULL;
    Elf64_Sym entry; // the larger kind
    size_t size = table->sh_type == SHT_DYNAMIC ? sizeof(Elf64_Dyn) : sizeof entry;
    if (names && read_at(file, strings->sh_offset, names, strings->sh_size))
        for (size_t at = 0;
             at < table->sh_size && read_at(file, table->sh_offset + at, &entry, size); at += size)
            if (find(&entry) && find(&entry) < strings->sh_size)
                words_add(imports, names + find(&entry));
    free(names);
}

static struct words read_names(const char *path, Elf64_Word section_type, name_finder *find) {
    struct words imports = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return imports;
    Elf64_Ehdr header;
    Elf64_Shdr table, strings;
    bool is_elf = read_at(file, 0, &header, sizeof header) &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                  header.e_ident[EI_CLASS] == ELFCLASS64;
    for (size_t i = 0; is_elf && i < header.e_shnum; i++)
        if (read_section(file, &header, i, &table) && table.sh_type == section_type &&
            read_section(file, &header, table.sh_link, &strings))
            add_names(&imports, file, &table, &strings, find);
    close(file);
    return imports;
}

struct words imports_read(const char *path) {
    return read_names(path, SHT_DYNSYM, name_if_undefined);
}

struct words imports_read_libraries(const char *path) {
    return read_names(path, SHT_DYNAMIC, name_if_needed);
}
