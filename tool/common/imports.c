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

static void add_undefined(struct words *imports, int file, const Elf64_Shdr *symbols,
                          const Elf64_Shdr *strings) {
    char *names = strings->sh_size < SIZE_MAX ? calloc(strings->sh_size + 1, 1) : NULL;
    Elf64_Sym symbol;
    if (names && read_at(file, strings->sh_offset, names, strings->sh_size))
        for (size_t at = sizeof symbol;
             at < symbols->sh_size &&
             read_at(file, symbols->sh_offset + at, &symbol, sizeof symbol);
             at += sizeof symbol)
            if (symbol.st_shndx == SHN_UNDEF && symbol.st_name < strings->sh_size)
                words_add(imports, names + symbol.st_name);
    free(names);
}

struct words imports_read(const char *path) {
    struct words imports = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return imports;
    Elf64_Ehdr header;
    Elf64_Shdr symbols, strings;
    bool is_elf = read_at(file, 0, &header, sizeof header) &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                  header.e_ident[EI_CLASS] == ELFCLASS64;
    for (size_t i = 0; is_elf && i < header.e_shnum; i++)
        if (read_section(file, &header, i, &symbols) && symbols.sh_type == SHT_DYNSYM &&
            read_section(file, &header, symbols.sh_link, &strings))
            add_undefined(&imports, file, &symbols, &strings);
    close(file);
    return imports;
}
