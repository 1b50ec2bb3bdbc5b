// Also the other hook of the C++ ABI into statics: the release of an initialization guard.
#include "libc/exit_handlers.h"

#include "libc/callers.h"
#include "state/globals.h"

#include <pthread.h>

struct handler {
    void (*function)(void *);
    void *argument;
    bool may_repeat;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer handlers;

void exit_handlers_expect_repeats(void) {
    BUFFER_EACH(&handlers, struct handler, handler)
        handler->may_repeat = true;
}

static bool is_repeat(void (*function)(void *), void *argument) {
    BUFFER_EACH(&handlers, struct handler, handler)
        if (handler->may_repeat && handler->function == function && handler->argument == argument) {
            handler->may_repeat = false;
            return true;
        }
    BUFFER_PUSH(&handlers, struct handler, function, argument, false);
    return false;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the ABI's names
RESIL_EXPORT int __cxa_atexit(void (*function)(void *), void *argument, void *library) {
    bool repeat = false;
    if (called_by_program(CALLER)) {
        pthread_mutex_lock(&lock);
        repeat = is_repeat(function, argument);
        pthread_mutex_unlock(&lock);
    }
    return repeat ? 0 : NEXT(__cxa_atexit)(function, argument, library);
}

RESIL_EXPORT void __cxa_guard_release(void *guard) {
    const struct module *module = job.has_units ? module_of(guard) : NULL;
    if (module && module->class == MODULE_PROGRAM)
        globals_guard_released(guard);
    NEXT(__cxa_guard_release)(guard);
}
// NOLINTEND(bugprone-reserved-identifier)
