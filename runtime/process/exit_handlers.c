// Exit handlers, which include the destructors of statics. The C library cannot forget a handler,
// so it is given a stand-in for each, and a restore turns those on and off.
#include "base/thread.h"
#include "job/callers.h"
#include "process/pointer.h"
#include "process/process.h"
#include "state/devices/devices.h"
#include "state/globals.h"
#include "state/symbols.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *library);
int __cxa_at_quick_exit(void (*function)(void *), void *library);
void __cxa_guard_release(void *guard);

enum handler_kind { AT_EXIT, ON_EXIT, AT_QUICK_EXIT };

struct handler {
    enum handler_kind kind;
    void *function, *argument, *library;
    bool is_dropped;
    bool may_repeat;
};

// Each process has the handlers of set-up already, so only the later ones follow this.
struct saved_handlers {
    uint64_t is_past_set_up;
    uint64_t count_so_far; // if not; such an image never leaves its process
};

struct saved_handler {
    struct location function, argument, library;
    uint32_t kind;
    uint32_t is_of_unsaved_static;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer handlers; // struct handler *, in the order of registration
static size_t count_in_set_up;
static struct buffer handlers_of_mpi; // struct handler

static size_t count(void) {
    return BUFFER_COUNT(&handlers, struct handler *);
}

static struct handler *handler_at(size_t index) {
    return *BUFFER_AT(&handlers, struct handler *, index);
}

static void run_at_exit(void *argument) {
    struct handler *handler = argument;
    if (!handler->is_dropped)
        ((void (*)(void *))handler->function)(handler->argument);
    // A library that is unloaded runs its handlers early.
    handler->is_dropped = true;
}

static void run_on_exit(int status, void *argument) {
    const struct handler *handler = argument;
    if (!handler->is_dropped)
        ((void (*)(int, void *))handler->function)(status, handler->argument);
}

// These take no argument, so each stand-in runs the newest that is left.
static void run_at_quick_exit(void *unused) {
    for (size_t i = count(); i--;) {
        struct handler *handler = handler_at(i);
        if (handler->kind != AT_QUICK_EXIT || handler->is_dropped)
            continue;
        handler->is_dropped = true;
        ((void (*)(void *))handler->function)(unused);
        return;
    }
}

static int add(struct handler wanted) {
    struct handler *handler = checked_calloc(1, sizeof *handler);
    *handler = wanted;
    int failed = wanted.kind == AT_EXIT ? NEXT(__cxa_atexit)(run_at_exit, handler, wanted.library)
                 : wanted.kind == ON_EXIT
                     ? NEXT(on_exit)(run_on_exit, handler)
                     : NEXT(__cxa_at_quick_exit)(run_at_quick_exit, wanted.library);
    if (failed)
        free(handler);
    else
        BUFFER_PUSH(&handlers, struct handler *, handler);
    return failed;
}

static bool is_same(const struct handler *a, const struct handler *b) {
    return a->kind == b->kind && a->function == b->function && a->argument == b->argument;
}

static bool take_for_repeat(const struct handler *wanted) {
    for (size_t i = 0; !executable.has_units && i < count(); i++)
        if (handler_at(i)->may_repeat && is_same(handler_at(i), wanted)) {
            handler_at(i)->may_repeat = false;
            return true;
        }
    return false;
}

static int add_for_program(struct handler wanted) {
    IN_RUNTIME;
    pthread_mutex_lock(&lock);
    int failed = take_for_repeat(&wanted) ? 0 : add(wanted);
    if (!process_is_past_set_up)
        count_in_set_up = count();
    pthread_mutex_unlock(&lock);
    return failed;
}

// The C++ library's own statics are not saved. A call that ends a function has its caller's
// caller, so the handler's owner decides.
static bool is_of_program(const void *function, const void *library) {
    const void *owner = library ? library : function;
    return called_by_program(owner) && module_of(owner)->class != MODULE_CXX;
}

// Newer MPICHs take leave of their launcher in an exit handler, if MPI has stopped by then. Resil
// stops MPI after the exit handlers, so MPI's own must wait.
static bool hold_for_mpi(void (*function)(void *), void *argument) {
    const struct module *module = context.runtime_depth ? module_of((void *)function) : NULL;
    if (!module || module->class != MODULE_SYSTEM || strncmp(module->name, "libmpi", 6) != 0)
        return false;
    pthread_mutex_lock(&lock);
    struct handler held = {.function = function, .argument = argument};
    buffer_append(&handlers_of_mpi, &held, sizeof held);
    pthread_mutex_unlock(&lock);
    return true;
}

void exit_handlers_run_for_mpi(void) {
    for (size_t i = BUFFER_COUNT(&handlers_of_mpi, struct handler); i--;)
        run_at_exit(BUFFER_AT(&handlers_of_mpi, struct handler, i));
}

RESIL_EXPORT int __cxa_atexit(void (*function)(void *), void *argument, void *library) {
    if (hold_for_mpi(function, argument))
        return 0;
    if (!is_of_program(function, library))
        return NEXT(__cxa_atexit)(function, argument, library);
    return add_for_program((struct handler){
        .kind = AT_EXIT, .function = function, .argument = argument, .library = library});
}

RESIL_EXPORT int on_exit(void (*function)(int, void *), void *argument) {
    if (!is_of_program(function, NULL))
        return NEXT(on_exit)(function, argument);
    return add_for_program(
        (struct handler){.kind = ON_EXIT, .function = function, .argument = argument});
}

RESIL_EXPORT int __cxa_at_quick_exit(void (*function)(void *), void *library) {
    if (!is_of_program(function, library))
        return NEXT(__cxa_at_quick_exit)(function, library);
    return add_for_program(
        (struct handler){.kind = AT_QUICK_EXIT, .function = function, .library = library});
}

// The other hook of the C++ ABI into statics.
RESIL_EXPORT void __cxa_guard_release(void *guard) {
    const struct module *module = executable.has_units ? module_of(guard) : NULL;
    if (module && module->class == MODULE_PROGRAM)
        globals_guard_released(guard);
    NEXT(__cxa_guard_release)(guard);
}

// nvcc and Clang add a handler that only takes the program's code off the device.
static bool only_unloads_device_code(const void *function) {
    const struct module *module = device_backend ? module_among_known(function) : NULL;
    if (module)
        BUFFER_EACH(symbols_of(module), const struct symbol, symbol)
            if (symbol->range.start == function)
                return strstr(symbol->name, "__cudaUnregisterBinaryUtil") ||
                       strstr(symbol->name, ".omp_offloading.descriptor_unreg");
    return false;
}

// Each unit that includes <iostream> has a static whose destructor only flushes the standard
// streams.
bool exit_handlers_are_pending(void) {
    modules_refresh();
    const void *flushes_streams = dlsym(RTLD_DEFAULT, "_ZNSt8ios_base4InitD1Ev");
    HOLDING(&lock);
    for (size_t i = 0; i < count(); i++) {
        const struct handler *handler = handler_at(i);
        if (!handler->is_dropped && handler->kind != AT_QUICK_EXIT &&
            handler->function != flushes_streams && !only_unloads_device_code(handler->function))
            return true;
    }
    return modules_find_user_of("__cxa_thread_atexit");
}

static void forget_if_saved(const struct global *global, void *address) {
    if (range_holds(global->range, *(void **)address))
        *(void **)address = NULL;
}

// A process that lacks such a static constructs it when it next comes to it.
static bool is_of_unsaved_static(const struct handler *handler) {
    void *object = handler->argument;
    const struct module *module = module_among_known(object);
    if (handler->kind != AT_EXIT || !module || module->class != MODULE_PROGRAM)
        return false;
    globals_each(forget_if_saved, &object);
    return object;
}

static void audit(struct problem *problem) {
    for (size_t i = count_in_set_up; executable.has_units && i < count(); i++)
        if (!handler_at(i)->is_dropped && pointer_is_foreign(handler_at(i)->argument))
            problem_set(problem, "on_exit was given a library's memory in the loop; register that "
                                 "handler before the loop");
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    BUFFER_PUSH(image, struct saved_handlers, process_is_past_set_up,
                process_is_past_set_up ? 0 : count());
    for (size_t i = count_in_set_up; executable.has_units && i < count(); i++) {
        const struct handler *handler = handler_at(i);
        if (!handler->is_dropped)
            BUFFER_PUSH(image, struct saved_handler, pointer_save(landmarks, handler->function),
                        pointer_save(landmarks, handler->argument),
                        pointer_save(landmarks, handler->library), handler->kind,
                        is_of_unsaved_static(handler));
    }
}

// Drops the handlers from `first` to before `end`.
static void drop(size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        handler_at(i)->is_dropped = true;
    if (first < end)
        memmove(handlers.data + first * sizeof(void *), handlers.data + end * sizeof(void *),
                (count() - end) * sizeof(void *));
    handlers.size -= (end - first) * sizeof(void *);
}

static size_t find(const struct handler *wanted, size_t index) {
    while (index < count() &&
           (handler_at(index)->is_dropped || !is_same(handler_at(index), wanted)))
        index++;
    return index;
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)replaying;
    const struct saved_handlers *header = READER_TAKE(&saved, struct saved_handlers);
    process_is_past_set_up = header->is_past_set_up;
    // With no instrumenter, statics keep their values, and a handler may or may not come again.
    if (!executable.has_units) {
        for (size_t i = 0; i < count(); i++)
            handler_at(i)->may_repeat = true;
        return;
    }
    if (!header->is_past_set_up)
        count_in_set_up = header->count_so_far;
    size_t next = count_in_set_up;
    while (saved.left) {
        const struct saved_handler *from = READER_TAKE(&saved, struct saved_handler);
        struct handler wanted = {.kind = from->kind,
                                 .function = pointer_restore(landmarks, from->function, NULL),
                                 .argument = pointer_restore(landmarks, from->argument, NULL),
                                 .library = pointer_restore(landmarks, from->library, NULL)};
        size_t found = find(&wanted, next);
        bool is_missing = found == count();
        if (is_missing && from->is_of_unsaved_static)
            continue;
        drop(next++, found);
        if (is_missing && add(wanted))
            report_fatal("no memory to restore an exit handler; run fewer ranks on each node");
    }
    drop(next, count());
}

// A library's handle has no symbol. It matters only for one that set-up loads, and that must stay
// the same build.
static void each_location(struct reader saved, const struct location_visitor *visitor) {
    for (READER_TAKE(&saved, struct saved_handlers); saved.left;) {
        const struct saved_handler *handler = READER_TAKE(&saved, struct saved_handler);
        pointer_visit(visitor, &handler->function);
        pointer_visit(visitor, &handler->argument);
    }
}

const struct provider exit_handlers_provider = {.tag = "atexit",
                                                .audit = audit,
                                                .save = save,
                                                .restore = restore,
                                                .each_location = each_location};
