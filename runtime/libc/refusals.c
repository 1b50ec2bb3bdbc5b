#include "libc/refusals.h"

#include "base/context.h"
#include "base/report.h"
#include "job/ending.h"
#include "job/job.h"
#include "libc/device_functions.h"
#include "libc/functions.h"
#include "libc/imports.h"
#include "libc/library_allocators.h"
#include "libc/profiling.h"
#include "libc/stubs.h"
#include "lifecycle/start.h"
#include "mpi/handles.h"
#include "process/libraries.h"
#include "state/devices/devices.h"
#include "state/foreign.h"
#include "state/symbols.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

// An import whose slot points to the stub of the same number.
struct guard {
    struct import import;
    const struct libc_group *group;
    void *function; // null until it is known
    bool is_allowed;
};

static const struct libc_group unknown = {
    .class = LIBC_REFUSED,
    .reason = "is not known to this version of Resil, which cannot tell what state it keeps",
    .cure = "use an older function"};
static const struct libc_group unhandled_alias = {
    .class = LIBC_REFUSED,
    .reason = "is a form of a function that Resil follows only under other names",
    .cure = "call the plain form"};

static const struct libc_group later_mpi = {.class = LIBC_REFUSED,
                                            .reason =
                                                "is not known to the MPI that Resil was built with",
                                            .cure = "use an older function"};

static const struct libc_group unlinked_device = {
    .class = LIBC_REFUSED,
    .reason = "uses a kind of device for which the program lacks Resil's library",
    .cure = "link the program by the wrapper with either -lcudart or -fopenmp-targets"};
static const struct libc_group gcc_offloading = {
    .class = LIBC_REFUSED,
    .reason = "runs on a device through gcc's library, where Resil cannot see what it leaves",
    .cure = "build with Clang's -fopenmp-targets, or without offloading"};
static const struct libc_group own_driver = {
    .class = LIBC_REFUSED,
    .reason = "loads CUDA's driver, as a static CUDA runtime does, and so hides memory on the GPU",
    .cure = "link that code with nvcc -cudart shared"};

static const struct libc_group fortran = {.class = LIBC_REFUSED};

// Only the inspector of modules adds rows, under the loader's lock.
static struct guard guards[STUB_COUNT];
static size_t guard_count;
static pid_t own_pid;

static bool is_exempt(const struct module *module) {
    return module->class == MODULE_SYSTEM || foreign_is_trusted(module->name);
}

// Null if calls may go straight to the function.
static const struct libc_group *group_to_guard(const char *symbol) {
    struct libc_function function = libc_function_of(symbol);
    const struct libc_group *group = function.group ? function.group : &unknown;
    if (group->class != LIBC_INTERPOSED && group->class != LIBC_REFUSED)
        return group->class == LIBC_LOOKUP ? group : NULL;
    if (!settings.spares && !settings.dir)
        return NULL;
    char base[64];
    snprintf(base, sizeof base, "%.*s",
             function.group ? (int)function.base_length : (int)sizeof base,
             function.group ? function.base : symbol);
    if (imports_find_in_runtime(symbol) || foreign_is_trusted(symbol) || foreign_is_trusted(base))
        return NULL;
    if (group->class == LIBC_INTERPOSED)
        return imports_find_in_runtime(base) ? &unhandled_alias : NULL;
    return group;
}

static void guard_with(const struct import *import, const struct libc_group *group) {
    // A library that is loaded again gets its old stubs.
    size_t number = 0;
    while (number < guard_count && guards[number].import.slot != import->slot)
        number++;
    if (number == STUB_COUNT)
        report_fatal("the program's libraries import more than %d functions that Resil refuses; "
                     "name those that keep no state, such as %s, in --trust",
                     STUB_COUNT, import->module->name);
    if (*import->slot == stub_address(number))
        return;
    // Until its first call, a lazily bound slot points into its own module.
    bool is_bound = !range_holds(import->module->image, *import->slot);
    guards[number] = (struct guard){*import, group, is_bound ? *import->slot : NULL, false};
    guard_count += number == guard_count;
    if (!import_redirect(import, stub_address(number)))
        report_fatal("cannot watch the calls of %s in %s: %s; run with --trust %s if it makes none",
                     import->name, import->module->name, strerror(errno), import->name);
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// Without the device layer, the libraries of devices are audited instead.
static const struct libc_group *device_group_to_guard(const char *symbol) {
    if ((!settings.spares && !settings.dir) || !executable.has_units || foreign_is_trusted(symbol))
        return NULL;
    if (starts_with(symbol, "GOMP_target") || starts_with(symbol, "GOACC_parallel"))
        return &gcc_offloading;
    if (!device_backend)
        return starts_with(symbol, "cudaMalloc") || starts_with(symbol, "__tgt_target")
                   ? &unlinked_device
                   : NULL;
    const struct libc_group *group = device_function_group(symbol);
    if (group && group->class == LIBC_INTERPOSED)
        return module_names(module_among_known(device_backend), symbol) ? NULL : &unlinked_device;
    return group && group->class == LIBC_REFUSED ? group : NULL;
}

// The program's MPI may be later than the one that the runtime was built with.
static bool is_unknown_to_mpi_layer(const char *symbol) {
    static const char *const stateless[] = {
#include "mpi_stateless.inc"
    };
    symbol += *symbol == 'P';
    if (!starts_with(symbol, "MPI_") || starts_with(symbol, "MPI_T_") ||
        !islower((unsigned char)symbol[strlen(symbol) - 1]))
        return false;
    for (size_t i = 0; i < sizeof stateless / sizeof *stateless; i++)
        if (strcmp(symbol, stateless[i]) == 0)
            return false;
    return !imports_find_in_runtime(symbol);
}

static void guard_import(const struct import *import) {
    const void *allocator =
        module_is_saved(import->module) ? library_allocator_for(import->name) : NULL;
    if (allocator && import_redirect(import, allocator))
        return;
    const struct libc_group *group = import->version ? group_to_guard(import->name)
                                     : is_unknown_to_mpi_layer(import->name)
                                         ? &later_mpi
                                         : device_group_to_guard(import->name);
    if (group)
        guard_with(import, group);
}

// MPICH's bindings only convert their arguments, and call C's functions. Open MPI's are replaced.
static void guard_fortran_call(const struct import *import) {
    const char *name = import->name + (*import->name == 'P');
    const void *own = starts_with(name, "MPI") ? imports_find_in_runtime(name) : NULL;
    if (own && !HANDLES_ARE_POINTERS)
        profiling_redirect(import, own);
    else if (own || starts_with(name, "MPII_") || is_unknown_to_mpi_layer(name))
        guard_with(import, &fortran);
}

// These make the calls of Fortran programs, by the names that Resil does not stand in for.
static bool is_fortran_binding(const struct module *module) {
    return module->class == MODULE_SYSTEM && module != imports_runtime() &&
           module_names(module, "pmpi_init_") && !foreign_is_trusted(module->name);
}

static void inspect(const struct module *module) {
    IN_RUNTIME;
    profiling_bind(module);
    if (is_fortran_binding(module))
        imports_each(module, guard_fortran_call);
    else if (!is_exempt(module))
        imports_each(module, guard_import);
}

void refusals_start(void) {
    own_pid = getpid();
    modules_set_inspector(inspect);
    modules_refresh();
    profiling_end_start();
}

// Empty after a tail call from another module, or in a stripped one.
static void name_function(const struct module *module, const void *caller, char *text,
                          size_t size) {
    extern char *demangle(const char *, char *, size_t *, int *) __asm__("__cxa_demangle");
    const char *start = _Unwind_FindEnclosingFunction((void *)caller);
    BUFFER_EACH(symbols_of(module), const struct symbol, symbol)
        if (symbol->is_function && symbol->range.start == start) {
            snprintf(text, size, "%.*s", (int)strcspn(symbol->name, ".@"), symbol->name);
            char *readable = strncmp(text, "_Z", 2) == 0 ? demangle(text, NULL, NULL, NULL) : NULL;
            if (readable)
                snprintf(text, size, "%s", readable);
            free(readable);
        }
}

__attribute__((noreturn)) static void refuse(const struct guard *guard, const void *caller) {
    const struct import *import = &guard->import;
    char function[512] = "", message[2048];
    name_function(import->module, caller, function, sizeof function);
    bool is_library = import->module->class != MODULE_PROGRAM;
    snprintf(message, sizeof message,
             "%s%s%s calls %s, which %s; %s, or run with --trust %s%s%s if no result depends on it",
             function, *function ? " in " : "", import->module->name, import->name,
             guard->group->reason, guard->group->cure, import->name,
             is_library ? " or --trust " : "", is_library ? import->module->name : "");
    // Only MPI can end the other processes, which may be waiting in MPI_Init.
    if (!job_has_started() && context.main_thread)
        start_job(NULL, NULL, MPI_THREAD_FUNNELED);
    ending_fail(message);
}

static _Unwind_Reason_Code find_user(struct _Unwind_Context *frame, void *found) {
    const struct module *module = module_of((void *)_Unwind_GetIP(frame));
    *(const struct module **)found = module;
    return module && module->class == MODULE_SYSTEM ? _URC_NO_REASON : _URC_END_OF_STACK;
}

__attribute__((noreturn)) static void refuse_fortran(const struct guard *guard) {
    const struct module *user = NULL;
    _Unwind_Backtrace(find_user, (void *)&user);
    report_fatal("%s calls a function of MPI from Fortran that Resil has no binding for, and which "
                 "would bypass it (%s); docs/fortran.md lists those functions",
                 user ? user->name : "a library",
                 guard->import.name + (*guard->import.name == 'P'));
}

// sbrk(0) only asks where the C library's heap ends. Before MPI has started, a program may start
// anew.
static bool is_harmless(const struct guard *guard, uintptr_t first_argument) {
    const char *name = guard->import.name;
    return (!first_argument && strstr(name, "sbrk")) ||
           (!job_has_started() && strncmp(name + (*name == 'f'), "exec", strlen("exec")) == 0);
}

// A library of the program's own may have a function that is named as CUDA's are.
static bool reaches_no_device(const struct guard *guard) {
    const struct module *owner =
        guard->import.version ? NULL : module_of(import_resolve(&guard->import));
    if (guard->group == &gcc_offloading) {
        int (*count_devices)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "omp_get_num_devices");
        return !count_devices || !count_devices();
    }
    return owner && (!owner->is_listed || foreign_is_trusted(owner->name));
}

static bool loads_driver(const struct guard *guard, const char *file) {
    return device_backend && strcmp(guard->import.name, "dlopen") == 0 && file &&
           strncmp(basename(file), "libcuda.", strlen("libcuda.")) == 0 &&
           !foreign_is_trusted("dlopen");
}

__attribute__((used)) void *stub_target(uintptr_t first_argument, size_t number,
                                        const void *caller) {
    struct guard *guard = &guards[number];
    bool is_programs = !context.runtime_depth && !is_exempt(guard->import.module) &&
                       (!guard->import.module->is_shared_with_mpi || context_is_programs_thread());
    if (guard->group == &fortran && !context.runtime_depth)
        refuse_fortran(guard);
    int error = errno;
    IN_RUNTIME;
    if (is_programs && getpid() == own_pid) {
        bool may_refuse = (job_can_act() && !job_has_finished()) || guard->group == &later_mpi;
        if (may_refuse && loads_driver(guard, (const char *)first_argument))
            refuse(&(struct guard){.import = guard->import, .group = &own_driver}, caller);
        if (guard->group->class == LIBC_LOOKUP)
            modules_refresh();
        else if (may_refuse && !guard->is_allowed && !is_harmless(guard, first_argument) &&
                 !(guard->is_allowed = reaches_no_device(guard)))
            refuse(guard, caller);
    }
    void *stand_in = is_programs && modules_save_all && module_is_saved(guard->import.module)
                         ? libraries_stand_in(guard->import.name)
                         : NULL;
    if (stand_in) {
        errno = error;
        return stand_in;
    }
    if (!guard->function)
        guard->function = import_resolve(&guard->import);
    if (!guard->function)
        report_fatal("%s calls %s, which %s lacks", guard->import.module->name, guard->import.name,
                     guard->import.library ? guard->import.library : "MPI");
    errno = error;
    return guard->function;
}
