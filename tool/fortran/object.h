// What an object file's symbols and debug information say of its variables.
#ifndef RESIL_FORTRAN_OBJECT_H
#define RESIL_FORTRAN_OBJECT_H

#include "common/words.h"
#include "fortran/types.h"
#include "resil_fortran_abi.h"

struct object_symbol {
    const char *name;
    uint64_t address, size;
    bool is_local, is_code, is_writable, is_common;
    bool is_named_by_tables;
};

// Of a module, SAVE or COMMON.
struct static_variable {
    const char *name, *scope;
    size_t symbol;
    uint64_t offset, size;
    int type;
};

struct frame_variable {
    const char *name;
    int type;
    struct resil_slot slot;
};

struct procedure {
    const char *name;
    struct buffer symbols; // size_t: the pieces of its code
    struct buffer variables;
    bool has_automatic_objects;
};

struct object {
    uint64_t hash; // of its bytes
    struct types types;
    struct buffer symbols, statics, procedures;
    struct words imports;
    struct words files;       // that its code comes from
    struct words inlined;     // the names of procedures
    const char *thread_local; // one of its variables that is, or NULL
    bool is_of_gfortran;
    struct map locals; // Dwarf_Die, by procedure and name
};

// Its texts and entries stay valid until the program ends.
struct object object_read(const char *path);

// For what `ld -r` has written.
void object_mend_large_commons(const char *path);

// NULL if the debug information has none.
Dwarf_Die *object_find_local(const struct object *object, const char *procedure, const char *name);

#endif
