#include "supervisor/imports.h"

#include "common/paths.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool read_at(int file, Elf64_Off offset, void *bytes, size_t size) {
    return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool section_has(int file, const Elf64_Shdr *section, const char *name) {
    char *names = malloc(section->sh_size);
    bool has = names && read_at(file, section->sh_offset, names, section->sh_size) &&
               memmem(names, section->sh_size, name, strlen(name) + 1);
    free(names);
    return has;
}

// The names of dynamic symbols are in the only table of strings that is loaded.
static bool file_has(int file, const char *symbol) {
    Elf64_Ehdr header;
    if (!read_at(file, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    Elf64_Shdr section;
    for (size_t i = 0; i < header.e_shnum; i++)
        if (read_at(file, header.e_shoff + i * sizeof section, &section, sizeof section) &&
            section.sh_type == SHT_STRTAB && (section.sh_flags & SHF_ALLOC))
            return section_has(file, &section, symbol);
    return false;
}

// mpirun looks in the current directory as well as on PATH.
static bool program_has(const char *word, const char *symbol) {
    char *path = path_find_program(word);
    if (!path) {
        char *local = path_absolute(word);
        path = path_find_program(local);
        free(local);
    }
    int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    free(path);
    if (file < 0)
        return false;
    bool has = file_has(file, symbol);
    close(file);
    return has;
}

bool imports_include(char *const *command, const char *symbol) {
    for (; *command; command++)
        if (program_has(*command, symbol))
            return true;
    return false;
}
