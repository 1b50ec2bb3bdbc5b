#include "recovery/callbacks.h"

#include "job/job.h"
#include "message_log/level.h"
#include "resil.h"
#include "state/globals.h"
#include "state/heap.h"

struct callback {
    void (*function)(void *context);
    void *context;
    struct callback *next;
};

static struct callback *lists[2];
static enum resil_role role;

void callbacks_start(void) {
    GLOBALS_ADD_OWN("the callbacks", lists);
}

static struct callback **list_for(enum resil_role wanted) {
    return &lists[wanted == RESIL_REPLACEMENT];
}

static void add(enum resil_role wanted, void (*function)(void *), void *context) {
    level_note_callbacks();
    struct callback **end = list_for(wanted);
    while (*end)
        end = &(*end)->next;
    *end = heap_allocate_for_runtime(HEAP_RUNTIME_ZONE, sizeof **end, sizeof **end);
    **end = (struct callback){function, context, NULL};
}

void resil_on_survivor(void (*callback)(void *context), void *context) {
    add(RESIL_SURVIVOR, callback, context);
}

void resil_on_replacement(void (*callback)(void *context), void *context) {
    add(RESIL_REPLACEMENT, callback, context);
}

// Replayed set-up must take the branches that it took the first time.
enum resil_role resil_role(void) {
    level_note_callbacks();
    return phase_now() == PHASE_REPLAYING ? RESIL_INITIAL : role;
}

void callbacks_run(void *argument) {
    const struct callback_run *run = argument;
    role = run->as == RESIL_AS_REPLACEMENT ? RESIL_REPLACEMENT : RESIL_SURVIVOR;
    void (*clause)(void) = role == RESIL_REPLACEMENT ? run->on_replacement : run->on_survivor;
    if (clause)
        clause();
    for (const struct callback *callback = *list_for(role); callback; callback = callback->next)
        callback->function(callback->context);
}
