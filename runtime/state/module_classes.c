#include "state/module_classes.h"

#include "base/context.h"
#include "state/foreign.h"
#include "state/untyped.h"

#include <ctype.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

static const struct row {
    const char *names;
    enum module_class class;
    bool calls_back, is_openmp, is_relocatable, is_of_device;
} rows[] = {
#define LIBRARIES(class, names) {names, class, false, false, false, false},
#define CALLS_BACK(is_openmp, names) {names, MODULE_SYSTEM, true, is_openmp, false, false},
#define RELOCATABLE(prefix) {prefix, MODULE_WATCHED, false, false, true, false},
#define OF_DEVICES(names) {names, MODULE_WATCHED, false, false, false, true},
#include "state/libraries.def"
};

static bool has_started, adopts, follows_devices;
static atomic_int program_loads;
static bool is_starting_mpi;
static uint64_t digests_before_mpi[MODULE_LIMIT];

static size_t length_without_version(const char *file) {
    size_t length = 0;
    while (file[length] && strncmp(file + length, ".so", 3) != 0 &&
           !(file[length] == '-' && isdigit((unsigned char)file[length + 1])))
        length++;
    return length;
}

static bool lists(const struct row *row, const char *file) {
    if (row->is_relocatable)
        return strncmp(file, row->names, strlen(row->names)) == 0;
    size_t length = length_without_version(file);
    for (const char *name = row->names; *name; name += *name == ' ') {
        size_t name_length = strcspn(name, " ");
        if (name_length == length && memcmp(name, file, length) == 0)
            return true;
        name += name_length;
    }
    return false;
}

static enum module_class class_of_programs(const struct module *module) {
    bool is_saved = modules_save_all ? !foreign_is_trusted(module->name) : module->is_relocatable;
    return adopts && is_saved ? MODULE_ADOPTED : MODULE_WATCHED;
}

void module_classes_assign(struct module *module, const char *file) {
    module->is_initial = !has_started;
    for (const struct row *row = rows; row < rows + sizeof rows / sizeof *rows; row++)
        if (lists(row, file)) {
            module->class = row->is_of_device && follows_devices ? MODULE_SYSTEM : row->class;
            module->calls_back = row->calls_back;
            module->is_openmp = row->is_openmp;
            module->is_relocatable = row->is_relocatable;
            module->is_listed = !row->is_relocatable;
        }
    if (module->is_listed || !has_started)
        return;
    // Without modules_save_all, nothing shows who has loaded it.
    bool is_systems =
        is_starting_mpi || (modules_save_all ? !program_loads : context.runtime_depth > 0);
    module->class = is_systems ? MODULE_SYSTEM : class_of_programs(module);
}

void module_classes_follow_devices(void) {
    follows_devices = true;
    for (size_t i = 1; i < module_count(); i++)
        module_classes_assign(module_at(i), module_at(i)->name);
}

static struct module *find_needed(const char *needed) {
    const char *file = strrchr(needed, '/') ? strrchr(needed, '/') + 1 : needed;
    for (size_t i = 0; i < module_count(); i++) {
        struct module *module = module_at(i);
        if (!module->loaded)
            continue;
        const char *soname = (const char *)module_dynamic_address(module, DT_STRTAB) +
                             module_dynamic_value(module, DT_SONAME);
        if (strcmp(module->name, file) == 0 || (soname && strcmp(soname, file) == 0))
            return module;
    }
    return NULL;
}

// The program's side ends at a library that is listed or trusted.
static void mark_needed(struct module *module, bool is_for_program, bool *marks) {
    if (!module || marks[module_index(module)])
        return;
    marks[module_index(module)] = true;
    if (is_for_program && (module->is_listed || foreign_is_trusted(module->name)))
        return;
    const char *strings = (const char *)module_dynamic_address(module, DT_STRTAB);
    for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED)
            mark_needed(find_needed(strings + entry->d_un.d_val), is_for_program, marks);
}

// A preloaded library is needed by neither side, and stays watched.
void module_classes_start(bool has_units, const void *mpi_code) {
    bool of_program[MODULE_LIMIT] = {false}, of_system[MODULE_LIMIT] = {false};
    // With no instrumenter, the program's own objects that point into a library are not saved.
    adopts = has_units;
    has_started = true;
    struct module *mpi = module_among_known(mpi_code);
    if (mpi && mpi != module_at(0)) {
        mpi->class = MODULE_SYSTEM;
        mpi->is_listed = true;
    }
    mark_needed(module_at(0), true, of_program);
    for (size_t i = 0; i < module_count(); i++)
        if (module_at(i)->class == MODULE_SYSTEM)
            mark_needed(module_at(i), false, of_system);
    for (size_t i = 0; i < module_count(); i++) {
        struct module *module = module_at(i);
        if (module->is_listed)
            continue;
        module->is_shared_with_mpi = of_program[i] && of_system[i];
        if (of_system[i] && !(of_program[i] && modules_save_all))
            module->class = MODULE_SYSTEM;
        else if (of_program[i])
            module->class = class_of_programs(module);
    }
}

void module_classes_begin_load(void) {
    modules_refresh();
    program_loads++;
}

void module_classes_end_load(struct module *loaded, bool is_needed[MODULE_LIMIT]) {
    program_loads--;
    mark_needed(loaded, true, is_needed);
    for (size_t i = 0; i < module_count(); i++) {
        struct module *module = module_at(i);
        if (!is_needed[i] || module->is_listed || module->class != MODULE_SYSTEM)
            continue;
        module->is_shared_with_mpi = true;
        module->class = module->is_initial && !module->is_changed_by_mpi ? class_of_programs(module)
                                                                         : MODULE_WATCHED;
        module->inspected_at = 0;
    }
    modules_refresh();
}

static bool may_be_shared(const struct module *module) {
    return modules_save_all && module->is_initial && !module->is_listed &&
           module->class != MODULE_PROGRAM;
}

void module_classes_begin_mpi(void) {
    modules_refresh();
    is_starting_mpi = true;
    for (size_t i = 0; i < module_count(); i++)
        if (may_be_shared(module_at(i)))
            digests_before_mpi[i] = untyped_digest(module_at(i));
}

static bool binds_into(const struct module *user, long table, long size,
                       const struct module *module) {
    const ElfW(Rela) *relocations = (const void *)module_dynamic_address(user, table);
    for (size_t i = 0; i < module_dynamic_value(user, size) / sizeof *relocations; i++) {
        const void *target = NULL;
        if (ELF64_R_SYM(relocations[i].r_info))
            memcpy(&target, (const void *)(user->bias + relocations[i].r_offset), sizeof target);
        if (range_holds(module->image, target))
            return true;
    }
    return false;
}

// The loader takes a name from the first library that has it, whichever one the caller needs.
static bool is_bound_by_system(const struct module *module) {
    for (size_t i = 0; i < module_count(); i++) {
        const struct module *user = module_at(i);
        if (user->loaded && user->class == MODULE_SYSTEM &&
            (binds_into(user, DT_JMPREL, DT_PLTRELSZ, module) ||
             binds_into(user, DT_RELA, DT_RELASZ, module)))
            return true;
    }
    return false;
}

// A restore must not take MPI's state from under it.
void module_classes_end_mpi(void) {
    modules_refresh();
    is_starting_mpi = false;
    bool of_plug_ins[MODULE_LIMIT] = {false};
    for (size_t i = 0; i < module_count(); i++)
        if (module_at(i)->loaded && !module_at(i)->is_initial &&
            module_at(i)->class == MODULE_SYSTEM)
            mark_needed(module_at(i), false, of_plug_ins);
    for (size_t i = 0; i < module_count(); i++) {
        struct module *module = module_at(i);
        module->is_shared_with_mpi |= of_plug_ins[i] && module->class == MODULE_ADOPTED;
        bool has_changed = may_be_shared(module) && digests_before_mpi[i] != untyped_digest(module);
        module->is_shared_with_mpi |=
            has_changed && module->class == MODULE_ADOPTED && is_bound_by_system(module);
        module->is_changed_by_mpi =
            has_changed && (module->class == MODULE_SYSTEM || module->is_shared_with_mpi);
        if (module->is_changed_by_mpi && module->class == MODULE_ADOPTED)
            module->class = MODULE_WATCHED;
    }
}
