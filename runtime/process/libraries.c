#include "process/libraries.h"

#include "base/context.h"
#include "job/job.h"
#include "process/load_area.h"
#include "state/files.h"
#include "state/module_classes.h"
#include "state/slots.h"
#include "state/untyped.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// In an image, a word follows that tells a path from a bare name, and then that as a string.
struct saved_load {
    char *top;
    uint32_t slot; // of its handle, or 0 if the library was there before
    uint16_t flags;
    uint16_t is_closed; // and the loader has kept the library all the same
};

struct load {
    struct saved_load saved;
    void *handle;
    char *name;   // a path is absolute
    char *bottom; // of the libraries that it has brought
};

// Constructors load libraries too.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static FAST_THREAD_LOCAL int depth;
static struct buffer loads;
// Loads that a restore has undone, though the loader keeps their libraries, as it does those with
// C++'s unique symbols. These have their initial values, and are constructed anew if loaded again.
static struct buffer dormant_loads;

void libraries_start(void) {
    if (modules_save_all && modules_find_user_of("dlopen"))
        load_area_start();
}

// A module calls this hook of the profiler before its constructors, when all of the load is
// relocated.
RESIL_EXPORT void __gmon_start__(void) {
    if (!depth)
        return;
    IN_RUNTIME;
    modules_refresh();
    untyped_note_initial_values();
}

static size_t count(void) {
    return BUFFER_COUNT(&loads, struct load);
}

static struct load *load_at(size_t index) {
    return BUFFER_AT(&loads, struct load, index);
}

static struct module *module_with(void *handle) {
    return handle ? module_of(((struct link_map *)handle)->l_ld) : NULL;
}

static void *call_dlopen(const char *name, struct saved_load wanted) {
    IN_PROGRAM;
    PLACING(SLOT_OF_HANDLE, wanted.slot);
    return dlopen(name, wanted.flags);
}

static void call_dlclose(void *handle) {
    IN_PROGRAM;
    dlclose(handle);
}

static bool has_brought(const struct load *each, const struct module *module) {
    return module->loaded && !module->is_listed && module->image.start >= each->bottom &&
           module->image.start < each->saved.top;
}

static void construct(struct module *module) {
    typedef void constructor(int argc, char **argv, char **environment);
    constructor **constructors = (constructor **)module_dynamic_address(module, DT_INIT_ARRAY);
    IN_PROGRAM;
    for (size_t i = 0; i < module_dynamic_value(module, DT_INIT_ARRAYSZ) / sizeof(void *); i++)
        constructors[i](0, (char *[]){NULL}, environ);
}

// What a library needs comes after it in the table. Another process is to load each where it
// lies here, be that its old place or below a dormant one that was in the way.
static void wake_dormant(struct load *fresh, const bool is_needed[MODULE_LIMIT]) {
    for (size_t i = module_count(); i-- > 0;) {
        struct module *module = module_at(i);
        if (module->is_dormant && !is_needed[i] && has_brought(fresh, module))
            fresh->saved.top = module->image.start;
        if (!is_needed[i] || !module->is_dormant)
            continue;
        module->is_dormant = false;
        construct(module);
        BUFFER_EACH(&dormant_loads, const struct load, old)
            if (has_brought(old, module)) {
                fresh->saved.top = old->saved.top;
                fresh->bottom = old->bottom;
            }
    }
}

// What a constructor loads is not listed, since it comes again with the constructor's library.
static void *load(const char *name, struct saved_load wanted) {
    module_classes_begin_load();
    if (!depth++)
        load_area_open(wanted.top);
    void *handle = call_dlopen(name, wanted);
    if (!--depth)
        load_area_close();
    bool is_needed[MODULE_LIMIT] = {false};
    module_classes_end_load(module_with(handle), is_needed);
    wanted.slot = slots_number_of(handle);
    if (!handle || depth)
        return handle;
    struct load done = {wanted, handle, NULL, load_area_top()};
    done.name = strchr(name, '/') ? files_absolute_path(name) : strdup(name);
    wake_dormant(&done, is_needed);
    buffer_append(&loads, &done, sizeof done);
    return handle;
}

// The loader searches the run paths of its caller, which is now this library.
static const char *search_for(const struct module *caller, const char *name, char room[PATH_MAX]) {
    static const char origin[] = "$ORIGIN";
    Dl_info symbol;
    Dl_serinfo size;
    void *map;
    if (!caller || !dladdr1(caller->dynamic, &symbol, &map, RTLD_DL_LINKMAP))
        return name;
    if (strncmp(name, origin, strlen(origin)) == 0 && realpath(caller->path, room)) {
        char *end = strrchr(room, '/');
        snprintf(end, (size_t)(room + PATH_MAX - end), "%s", name + strlen(origin));
        return room;
    }
    void *loaded = strchr(name, '/') ? NULL : dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (loaded)
        dlclose(loaded);
    if (loaded || strchr(name, '/') || dlinfo(map, RTLD_DI_SERINFOSIZE, &size) != 0)
        return name;
    Dl_serinfo *paths = memcpy(checked_calloc(size.dls_size + sizeof size, 1), &size, sizeof size);
    dlinfo(map, RTLD_DI_SERINFO, paths);
    const Dl_serpath *folders = paths->dls_serpath;
    bool is_found = false;
    for (unsigned i = 0; i < paths->dls_cnt && !is_found; i++) {
        snprintf(room, PATH_MAX, "%s/%s", folders[i].dls_name, name);
        is_found = access(room, R_OK) == 0;
    }
    free(paths);
    return is_found ? room : name;
}

static void *open_for_program(const char *name, int flags) {
    if (!name || !*name)
        return dlopen(name, flags);
    IN_RUNTIME;
    const struct module *caller = module_of(CALLER);
    if ((flags & RTLD_DEEPBIND) && job_can_act())
        report_fatal("%s is loaded with RTLD_DEEPBIND, so its calls of malloc and MPI would bypass "
                     "Resil; load it without that flag",
                     name);
    pthread_mutex_lock(&lock);
    name = search_for(module_is_saved(caller) ? caller : module_at(0), name, (char[PATH_MAX]){0});
    void *handle =
        load(name, (struct saved_load){.top = load_area_top(), .flags = (uint16_t)flags});
    pthread_mutex_unlock(&lock);
    return handle;
}

static void forget(size_t index) {
    free(load_at(index)->name);
    memmove(load_at(index), load_at(index + 1), (count() - index - 1) * sizeof(struct load));
    loads.size -= sizeof(struct load);
}

// Returns whether the loader has kept any library that the load has brought.
static bool unload(size_t index) {
    if (!load_at(index)->saved.is_closed)
        call_dlclose(load_at(index)->handle);
    modules_refresh();
    load_area_close();
    for (size_t i = 0; i < module_count(); i++)
        if (has_brought(load_at(index), module_at(i)) && module_is_saved(module_at(i)))
            return true;
    return false;
}

static int close_for_program(void *handle) {
    pthread_mutex_lock(&lock);
    size_t index = count();
    while (index && (load_at(index - 1)->handle != handle || load_at(index - 1)->saved.is_closed))
        index--;
    int result = index ? 0 : dlclose(handle);
    IN_RUNTIME;
    if (index && unload(index - 1))
        load_at(index - 1)->saved.is_closed = true;
    else if (index)
        forget(index - 1);
    pthread_mutex_unlock(&lock);
    return result;
}

void *libraries_stand_in(const char *function) {
    return strcmp(function, "dlopen") == 0    ? (void *)open_for_program
           : strcmp(function, "dlclose") == 0 ? (void *)close_for_program
                                              : NULL;
}

static void audit(struct problem *problem) {
    for (size_t i = 0; modules_save_all && i < module_count(); i++) {
        const struct module *module = module_at(i);
        if (module->loaded && !module->is_initial && module_is_saved(module) &&
            !load_area_holds(module))
            problem_set(problem,
                        "%s was loaded where another process cannot put it; raise `ulimit -v`, or "
                        "link the program to it",
                        module->name);
    }
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    (void)landmarks;
    BUFFER_EACH(&loads, const struct load, each) {
        const char *name = *each->name == '/' ? files_stored_path(each->name) : each->name;
        buffer_append(image, &each->saved, sizeof each->saved);
        BUFFER_PUSH(image, uint64_t, *each->name == '/');
        buffer_append_sized(image, name, strlen(name) + 1);
    }
}

static struct load take_load(struct reader *saved) {
    struct load taken = {.saved = *READER_TAKE(saved, struct saved_load)};
    bool is_path = *READER_TAKE(saved, uint64_t);
    const char *name = reader_take_sized(saved).at;
    taken.name = is_path ? files_real_path(name) : strdup(name);
    return taken;
}

static const char *file_of(const struct load *each) {
    return basename(each->name);
}

static bool make_dormant(struct load kept) {
    kept.name = NULL;
    buffer_append(&dormant_loads, &kept, sizeof kept);
    bool is_reset = true;
    for (size_t i = 0; i < module_count(); i++) {
        struct module *module = module_at(i);
        if (!has_brought(&kept, module) || !module_is_saved(module))
            continue;
        module->is_dormant = true;
        is_reset &= untyped_reset(module);
    }
    return is_reset;
}

static void unload_from(size_t first) {
    while (count() > first) {
        if (unload(count() - 1) && !make_dormant(*load_at(count() - 1)))
            report_fatal("cannot go back to before %s was loaded, since the loader keeps it; link "
                         "the program to it, or run with --dir to resume from files",
                         file_of(load_at(count() - 1)));
        forget(count() - 1);
    }
}

static bool serves_as(const struct load *own, const struct load *wanted) {
    return own->saved.slot == wanted->saved.slot && own->saved.top == wanted->saved.top &&
           strcmp(file_of(own), file_of(wanted)) == 0 &&
           (!own->saved.is_closed || wanted->saved.is_closed);
}

void libraries_restore(struct reader sections) {
    struct reader saved;
    if (!providers_find_section(sections, &libraries_provider, &saved))
        return;
    size_t index = 0;
    for (; saved.left; index++) {
        struct load wanted = take_load(&saved);
        if (index >= count() || !serves_as(load_at(index), &wanted)) {
            unload_from(index);
            struct saved_load opened = wanted.saved;
            opened.is_closed = false;
            if (!load(wanted.name, opened))
                report_fatal("cannot load a library that the program had loaded: %s; put it back",
                             dlerror());
        }
        if (wanted.saved.is_closed && !load_at(index)->saved.is_closed)
            call_dlclose(load_at(index)->handle);
        load_at(index)->saved.is_closed = wanted.saved.is_closed;
        free(wanted.name);
    }
    unload_from(index);
}

const struct provider libraries_provider = {.tag = "dlopen", .audit = audit, .save = save};
