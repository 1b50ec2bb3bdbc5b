#include "fortran/object.h"

#include "common/fail.h"
#include "common/text.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { STACK_POINTER = 7, FRAME_POINTER = 6 };
#elif defined(__aarch64__)
enum { STACK_POINTER = 31, FRAME_POINTER = 29 };
#endif

enum { NO_PROCEDURE = -1 };

// What an entry of the debug information lies in.
struct surroundings {
    const char *scope;
    long procedure; // the one with the frame
    const struct object_symbol *common;
    uint64_t bias;
};

static uint64_t key_of(const char *procedure, const char *name) {
    return hash_mix(hash_text(procedure), hash_text(name)) | 1;
}

Dwarf_Die *object_find_local(const struct object *object, const char *procedure, const char *name) {
    return map_find(&object->locals, key_of(procedure, name));
}

static void read_symbols(struct object *object, Dwfl_Module *module) {
    for (int i = 1; i < dwfl_module_getsymtab(module); i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word index;
        GElf_Shdr section = {0};
        Elf *file;
        const char *name =
            dwfl_module_getsym_info(module, i, &symbol, &address, &index, &file, NULL);
        int type = name ? GELF_ST_TYPE(symbol.st_info) : STT_FILE;
        if (name && symbol.st_shndx == SHN_UNDEF) {
            words_add(&object->imports, name);
            continue;
        }
        if (type == STT_TLS)
            object->thread_local = name;
        if (type != STT_FUNC && type != STT_OBJECT && type != STT_COMMON)
            continue;
        bool is_common =
            symbol.st_shndx == SHN_COMMON || symbol.st_shndx == SHN_LOPROC + 2; // a large one
        if (!is_common)
            gelf_getshdr(elf_getscn(file, index), &section);
        BUFFER_PUSH(
            &object->symbols, struct object_symbol, name, is_common ? 0 : address, symbol.st_size,
            .is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL, .is_code = type == STT_FUNC,
            .is_writable = is_common || (section.sh_flags & SHF_WRITE), .is_common = is_common);
    }
}

static size_t index_of(const struct object *object, const struct object_symbol *symbol) {
    return (size_t)(symbol - BUFFER_AT(&object->symbols, const struct object_symbol, 0));
}

static const char *text_of(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

// MPI keeps its constants in common blocks.
static const struct object_symbol *find_common(const struct object *object, Dwarf_Die *block) {
    const char *linked = text_of(block, DW_AT_linkage_name);
    linked = linked ? linked : dwarf_diename(block);
    BUFFER_EACH(&object->symbols, const struct object_symbol, symbol)
        if (linked && text_equal(symbol->name, linked) &&
            !text_starts_with(linked, "mpi_fortran_") && !text_starts_with(linked, "mpipriv") &&
            !text_starts_with(linked, "mpifcmb"))
            return symbol;
    return NULL;
}

static void add_static(struct object *object, Dwarf_Die *entry, uint64_t address,
                       struct surroundings around) {
    const struct object_symbol *owner = around.common;
    BUFFER_EACH(&object->symbols, const struct object_symbol, symbol)
        if (!around.common && !symbol->is_common && symbol->is_writable &&
            address - symbol->address < symbol->size)
            owner = symbol;
    // A common symbol has no address yet, so the debug information has only the offset.
    uint64_t offset = !owner             ? 0
                      : owner->is_common ? address - around.bias
                                         : address - owner->address;
    if (!owner || offset >= owner->size)
        return;
    int type = types_of_variable(&object->types, entry);
    uint64_t size = types_row(&object->types, type)->size;
    if (size && size <= owner->size - offset)
        BUFFER_PUSH(&object->statics, struct static_variable, dwarf_diename(entry), around.scope,
                    index_of(object, owner), offset, size, type);
}

static void add_to_frame(struct object *object, Dwarf_Die *entry, const Dwarf_Op *place,
                         struct procedure *procedure) {
    int base = place->atom == DW_OP_fbreg                   ? RESIL_FRAME_ADDRESS
               : place->atom == DW_OP_breg0 + STACK_POINTER ? RESIL_STACK_POINTER
               : place->atom == DW_OP_breg0 + FRAME_POINTER ? RESIL_FRAME_POINTER
                                                            : -1;
    if (base < 0)
        return;
    int type = types_of_variable(&object->types, entry);
    size_t size = types_row(&object->types, type)->size;
    if (size)
        BUFFER_PUSH(&procedure->variables, struct frame_variable, dwarf_diename(entry), type,
                    {(enum resil_base)base, (long)place->number, size});
}

// A variable whose address is taken has one place for all its life. The others cannot change while
// their procedure waits for a call.
static void read_variable(struct object *object, Dwarf_Die *entry, struct surroundings around) {
    const char *name = dwarf_diename(entry);
    if (!name || text_starts_with(name, "__vtab") || text_starts_with(name, "__def_init"))
        return;
    if (around.scope && !dwarf_hasattr(entry, DW_AT_declaration) &&
        !object_find_local(object, around.scope, name))
        *(Dwarf_Die *)map_insert(&object->locals, key_of(around.scope, name), NULL) = *entry;
    struct procedure *procedure =
        around.procedure == NO_PROCEDURE
            ? NULL
            : BUFFER_AT(&object->procedures, struct procedure, around.procedure);
    if (procedure && dwarf_tag(entry) == DW_TAG_variable &&
        !dwarf_hasattr_integrate(entry, DW_AT_artificial))
        procedure->has_automatic_objects |=
            !types_row(&object->types, types_of_variable(&object->types, entry))->size;
    Dwarf_Attribute attribute;
    Dwarf_Op *place;
    size_t length;
    if (dwarf_getlocation(dwarf_attr(entry, DW_AT_location, &attribute), &place, &length) != 0 ||
        !length)
        return;
    // A common block's member, or a host's variable that its internal procedures use, has an
    // offset.
    Dwarf_Op sum = *place;
    for (size_t i = 1; i < length; i++) {
        if (place[i].atom != DW_OP_plus_uconst)
            return;
        sum.number += place[i].number;
    }
    if (sum.atom == DW_OP_addr)
        add_static(object, entry, around.bias + sum.number, around);
    else if (procedure && !dwarf_hasattr_integrate(entry, DW_AT_artificial))
        add_to_frame(object, entry, &sum, procedure);
}

static long add_procedure(struct object *object, Dwarf_Die *entry, uint64_t bias) {
    struct procedure procedure = {.name = dwarf_diename(entry)};
    BUFFER_EACH(&object->symbols, const struct object_symbol, symbol)
        if (symbol->is_code && dwarf_haspc(entry, symbol->address - bias) > 0)
            BUFFER_PUSH(&procedure.symbols, size_t, index_of(object, symbol));
    if (!procedure.symbols.size || !procedure.name)
        return NO_PROCEDURE;
    buffer_append(&object->procedures, &procedure, sizeof procedure);
    return (long)BUFFER_COUNT(&object->procedures, struct procedure) - 1;
}

static void read_entries(struct object *object, Dwarf_Die *parent, struct surroundings around) {
    Dwarf_Die entry;
    for (int end = dwarf_child(parent, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        struct surroundings inside = around;
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            read_variable(object, &entry, around);
        if (tag == DW_TAG_subprogram)
            inside.procedure = add_procedure(object, &entry, around.bias);
        else if (tag == DW_TAG_inlined_subroutine && dwarf_diename(&entry))
            words_add(&object->inlined, dwarf_diename(&entry));
        else if (tag == DW_TAG_common_block ? !(inside.common = find_common(object, &entry))
                                            : tag != DW_TAG_module && tag != DW_TAG_lexical_block)
            continue;
        inside.scope = tag != DW_TAG_lexical_block && dwarf_diename(&entry) ? dwarf_diename(&entry)
                                                                            : around.scope;
        read_entries(object, &entry, inside);
    }
}

static void read_files(struct object *object, Dwarf_Die *unit) {
    Dwarf_Files *files;
    size_t count = 0;
    dwarf_getsrcfiles(unit, &files, &count);
    for (size_t i = 0; i < count; i++)
        words_add(&object->files, dwarf_filesrc(files, i, NULL, NULL));
}

// Of those that share a start, the runtime keeps the first.
static int larger_first(const void *left, const void *right) {
    const struct static_variable *a = left, *b = right;
    if (a->symbol != b->symbol || a->offset != b->offset)
        return a->symbol != b->symbol ? (a->symbol > b->symbol) - (a->symbol < b->symbol)
                                      : (a->offset > b->offset) - (a->offset < b->offset);
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size)
                              : strcmp(a->name, b->name);
}

// The length of a module's deferred string has a symbol and no entry.
static void add_hidden_lengths(struct object *object) {
    BUFFER_EACH(&object->symbols, const struct object_symbol, symbol)
        if (symbol->is_writable && text_starts_with(symbol->name, "_F.") &&
            symbol->size == sizeof(int64_t))
            BUFFER_PUSH(&object->statics, struct static_variable, symbol->name, NULL,
                        index_of(object, symbol), 0, symbol->size, types_integer(&object->types));
}

static int find_no_other_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word checksum,
                              char **found) {
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum,
        (void)found;
    return -1;
}

struct object object_read(const char *path) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_other_file,
                                             .section_address = dwfl_offline_section_address};
    size_t size;
    char *bytes = text_must_read(path, &size);
    struct object object = {
        .hash = hash_bytes(bytes, size), .types = TYPES_EMPTY, .locals = MAP_OF(Dwarf_Die)};
    free(bytes);
    Dwfl *session = allocated(dwfl_begin(&callbacks));
    Dwfl_Module *module = dwfl_report_offline(session, "", path, -1);
    if (!module || dwfl_report_end(session, NULL, NULL) != 0)
        fail("cannot read the object that the compiler has written: %s", dwfl_errmsg(-1));
    read_symbols(&object, module);
    Dwarf_Addr bias;
    object.is_of_gfortran = true;
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));) {
        const char *producer = text_of(unit, DW_AT_producer);
        object.is_of_gfortran &= producer && text_starts_with(producer, "GNU Fortran");
        read_files(&object, unit);
        read_entries(&object, unit, (struct surroundings){.procedure = NO_PROCEDURE, .bias = bias});
    }
    add_hidden_lengths(&object);
    buffer_sort(&object.statics, sizeof(struct static_variable), larger_first);
    return object;
}

// GNU ld leaves an empty section of this name. The final link would take it for the one that it
// makes itself, and then give no room to the large COMMON blocks of -mcmodel=medium.
void object_mend_large_commons(const char *path) {
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    Elf *file = elf_begin(descriptor, ELF_C_RDWR, NULL);
    size_t names;
    // The output may be /dev/null.
    for (Elf_Scn *section = NULL;
         elf_getshdrstrndx(file, &names) == 0 && (section = elf_nextscn(file, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(file, names, header.sh_name) : NULL;
        if (!name || !text_equal(name, "LARGE_COMMON"))
            continue;
        header.sh_name += strlen("LARGE");
        elf_flagelf(file, ELF_C_SET, ELF_F_LAYOUT);
        if (!gelf_update_shdr(section, &header) || elf_update(file, ELF_C_WRITE) < 0)
            fail("cannot write %s: %s", path, elf_errmsg(-1));
    }
    elf_end(file);
    close(descriptor);
}
