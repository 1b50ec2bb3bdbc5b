// The executable and the shared libraries of this process, and whose side each is on.
#ifndef RESIL_STATE_MODULES_H
#define RESIL_STATE_MODULES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum module_class {
    MODULE_WATCHED, // prebuilt and not saved, so its state must not change in a loop
    MODULE_PROGRAM, // holds instrumented units
    MODULE_ADOPTED, // prebuilt, and saved with the program
    MODULE_CXX,     // the C++ library, which allocates for the program
    MODULE_SYSTEM   // holds nothing that a result depends on
};

enum { MODULE_LIMIT = 2048, MODULE_NAME_LIMIT = 96 };

struct range {
    char *start;
    size_t size;
};

static inline bool range_holds(struct range range, const volatile void *address) {
    return (uintptr_t)address - (uintptr_t)range.start < range.size;
}

struct module {
    char name[MODULE_NAME_LIMIT];
    uint32_t identity; // the same in every process
    uint32_t serial;   // differs each time that it is loaded
    enum module_class class;
    bool moves; // address randomisation applies to it
    bool loaded;
    bool is_dormant; // the loader has kept it, though a restore has gone back to before its load
    bool is_initial; // loaded with the executable
    bool is_listed;  // libraries.def gives its class
    bool calls_back; // a system library that calls functions of the program
    bool is_openmp;
    bool is_shared_with_mpi;    // both the program and MPI or Resil need it
    bool is_changed_by_mpi;     // MPI_Init has written its variables
    bool is_relocatable;        // what looks like a pointer in its memory may be moved
    bool has_untyped_variables; // its units name some, such as thread-local ones
    bool has_allocated;         // in the saved heap
    bool is_other_build;        // than the one that modules_expect has named
    uint64_t build;             // 0 until module_build is asked
    const char *path;
    struct range image;
    struct range data; // its variables, without what the loader writes
    size_t tls_id, tls_size;
    struct range tls_image; // a thread's variables start as this and zeros
    const void *dynamic;
    const void *segments;
    int segment_count;
    uintptr_t bias;
    uint64_t inspected_at; // 1 + the number of modules unloaded by then; 0 for never
};

// Whether the job saves all memory that is not the system's, which takes fixed addresses. If not,
// it saves what has a type, and audits the rest.
extern bool modules_save_all;

// Stands for code of the program whose module is not known.
extern const struct module modules_the_program;

// Safe in any thread and inside malloc. Loaded modules keep their index and address.
struct module *module_of(const volatile void *address);
// Looks only among the modules seen so far.
struct module *module_among_known(const volatile void *address);
struct module *module_by_identity(uint32_t identity);
bool module_has_read_only(const void *address);
// The entry of its dynamic section with that tag, or 0.
uintptr_t module_dynamic_value(const struct module *module, long tag);
uintptr_t module_dynamic_address(const struct module *module, long tag);
// Differs between two builds of it.
uint64_t module_build(const struct module *module);
// For a module that is not loaded yet.
void modules_expect(uint32_t identity, uint64_t build);
size_t module_count(void);
struct module *module_at(size_t index);
size_t module_index(const struct module *module);

// Looks for loaded and unloaded modules.
void modules_refresh(void);
// Each refresh calls `inspect` for the modules that may be new to it, under the loader's lock and
// perhaps inside malloc.
void modules_set_inspector(void (*inspect)(const struct module *module));
// Whether a symbol or a library that the module names holds `text`.
bool module_names(const struct module *module, const char *text);
// The program or a library of its own that does so, or null.
const struct module *modules_find_user_of(const char *text);

static inline bool module_is_libgfortran(const struct module *module) {
    return strstr(module->name, "libgfortran.");
}

// Whether the module's state is saved; true of all the program's code.
static inline bool module_is_saved(const struct module *module) {
    return module && !module->is_dormant &&
           (module->class == MODULE_PROGRAM || module->class == MODULE_ADOPTED);
}

#endif
