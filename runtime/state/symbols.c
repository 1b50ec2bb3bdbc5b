#include "state/symbols.h"

#include "base/map.h"

#include <ctype.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct table {
    bool is_read;
    struct buffer symbols;
    struct map by_name; // to a chain of indices, each plus 1
    struct buffer next_of_name;
    uint64_t thread_locals; // a digest of their names and places
};

static struct table tables[MODULE_LIMIT];

// The mapping stays, for the names.
static struct reader map_file(const char *path) {
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return (struct reader){0};
    void *bytes = fstat(fd, &status) == 0
                      ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                      : MAP_FAILED;
    close(fd);
    return bytes == MAP_FAILED ? (struct reader){0}
                               : (struct reader){bytes, (size_t)status.st_size};
}

static const void *within(struct reader file, uint64_t offset, uint64_t size) {
    return file.at && offset <= file.left && size <= file.left - offset ? file.at + offset : NULL;
}

// The notes hold the build's id.
static bool is_loaded_file(struct reader file, const struct module *module) {
    const ElfW(Ehdr) *header = within(file, 0, sizeof *header);
    const ElfW(Phdr) *segments = module->segments;
    size_t size = (size_t)module->segment_count * sizeof *segments;
    const void *in_file = header ? within(file, header->e_phoff, size) : NULL;
    if (!in_file || memcmp(in_file, segments, size) != 0)
        return false;
    for (const ElfW(Phdr) *each = segments; each < segments + module->segment_count; each++)
        if (each->p_type == PT_NOTE &&
            (!within(file, each->p_offset, each->p_filesz) ||
             memcmp(file.at + each->p_offset, (void *)(module->bias + each->p_vaddr),
                    each->p_filesz) != 0))
            return false;
    return true;
}

static size_t lasting_length(const char *name, bool is_function) {
    static const char *const endings[] = {"@", ".lto_priv.", ".llvm."};
    size_t length = strlen(name);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        const char *ending = strstr(name, endings[i]);
        if (ending && (size_t)(ending - name) < length)
            length = (size_t)(ending - name);
    }
    size_t digits = length;
    while (digits && isdigit((unsigned char)name[digits - 1]))
        digits--;
    return !is_function && digits && digits < length && name[digits - 1] == '.' ? digits - 1
                                                                                : length;
}

static void read_section(struct table *table, const struct module *module, struct reader entries,
                         struct reader names) {
    const char *file = "";
    while (entries.left >= sizeof(ElfW(Sym))) {
        const ElfW(Sym) *entry = READER_TAKE(&entries, ElfW(Sym));
        const char *name = entry->st_name < names.left ? names.at + entry->st_name : "";
        int type = ELF64_ST_TYPE(entry->st_info);
        if (type == STT_FILE)
            file = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
        if (type == STT_TLS && entry->st_shndx != SHN_UNDEF)
            table->thread_locals +=
                hash_mix(hash_mix(hash_bytes(name, lasting_length(name, false)), entry->st_value),
                         entry->st_size);
        if (!*name || entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE ||
            (type != STT_FUNC && type != STT_OBJECT && type != STT_GNU_IFUNC))
            continue;
        // A pointer to such a function points to the variant that was chosen for this processor.
        char *start = type == STT_GNU_IFUNC ? dlsym(RTLD_DEFAULT, name)
                                            : (char *)(module->bias + entry->st_value);
        bool is_function = type != STT_OBJECT;
        if (range_holds(module->image, start))
            BUFFER_PUSH(&table->symbols, struct symbol, {start, is_function ? 1 : entry->st_size},
                        name, lasting_length(name, is_function),
                        ELF64_ST_BIND(entry->st_info) == STB_LOCAL ? file : "", is_function);
    }
}

static void read_file(struct table *table, const struct module *module) {
    struct reader file = map_file(module->path);
    if (!is_loaded_file(file, module))
        return;
    const ElfW(Ehdr) *header = (const void *)file.at;
    const ElfW(Shdr) *sections = within(file, header->e_shoff, header->e_shnum * sizeof *sections);
    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        const ElfW(Shdr) *own = &sections[i];
        if ((own->sh_type != SHT_SYMTAB && own->sh_type != SHT_DYNSYM) ||
            own->sh_link >= header->e_shnum)
            continue;
        const ElfW(Shdr) *strings = &sections[own->sh_link];
        struct reader entries = {within(file, own->sh_offset, own->sh_size), own->sh_size};
        struct reader names = {within(file, strings->sh_offset, strings->sh_size),
                               strings->sh_size};
        if (entries.at && names.at && names.left && !names.at[names.left - 1])
            read_section(table, module, entries, names);
    }
}

// Of several names for one address, the last is used, so that one should be public and plain.
static int by_address(const void *a, const void *b) {
    const struct symbol *left = a, *right = b;
    if (left->range.start != right->range.start)
        return left->range.start < right->range.start ? -1 : 1;
    if (!left->range.size != !right->range.size)
        return left->range.size ? 1 : -1;
    if (left->name_length != right->name_length)
        return left->name_length < right->name_length ? 1 : -1;
    return strcmp(left->name, right->name);
}

static uint64_t name_key(struct reader name) {
    return hash_bytes(name.at, name.left) | 1;
}

static const struct table *table_of(const struct module *module) {
    struct table *table = &tables[module_index(module)];
    if (table->is_read)
        return table;
    *table = (struct table){.is_read = true, .by_name = MAP_OF(size_t)};
    read_file(table, module);
    buffer_sort(&table->symbols, sizeof(struct symbol), by_address);
    BUFFER_EACH(&table->symbols, const struct symbol, symbol) {
        size_t *first = map_insert(
            &table->by_name, name_key((struct reader){symbol->name, symbol->name_length}), NULL);
        BUFFER_PUSH(&table->next_of_name, size_t, *first);
        *first = BUFFER_COUNT(&table->next_of_name, size_t);
    }
    return table;
}

const struct buffer *symbols_of(const struct module *module) {
    return &table_of(module)->symbols;
}

uint64_t symbols_digest_thread_locals(const struct module *module) {
    return table_of(module)->thread_locals;
}

const struct symbol *symbols_find(const struct module *module, struct reader name,
                                  const char *file) {
    const struct table *table = table_of(module);
    const size_t *link = map_find(&table->by_name, name_key(name));
    const struct symbol *found = NULL;
    for (; link && *link; link = BUFFER_AT(&table->next_of_name, size_t, *link - 1)) {
        const struct symbol *symbol = BUFFER_AT(&table->symbols, struct symbol, *link - 1);
        if (file && strcmp(file, symbol->file) != 0)
            continue;
        if (found && found->range.start != symbol->range.start)
            return NULL;
        found = symbol;
    }
    return found;
}

struct range symbols_constant_memory(const struct module *module, int nth) {
    const ElfW(Phdr) *segments = module->segments;
    for (const ElfW(Phdr) *each = segments + module->segment_count; each-- > segments;)
        if (each->p_type == PT_LOAD && (each->p_flags & (PF_R | PF_W)) == PF_R && !nth--)
            return (struct range){(char *)(module->bias + each->p_vaddr), each->p_filesz};
    return (struct range){0};
}
