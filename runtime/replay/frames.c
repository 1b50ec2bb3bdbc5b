#include "replay/frames.h"

#include "base/context.h"
#include "job/job.h"
#include "replay/initial.h"
#include "state/description.h"
#include "state/heap.h"

#include <string.h>

int resil_frames_wanted;

static struct resil_frame *innermost;
static unsigned long activations;

static const struct resil_site *site_of(const struct resil_frame *frame) {
    return &frame->unit->sites[frame->site];
}

// A route is made at the first call, and set-up may make millions more.
static bool is_first_call(const struct resil_site *site) {
    static struct map called = MAP_OF(bool);
    IN_RUNTIME;
    bool is_first;
    map_insert(&called, (uintptr_t)site, &is_first);
    return is_first;
}

void resil_frame_open(struct resil_frame *frame, struct resil_unit *unit, int site,
                      const struct resil_place *places) {
    if (!context.main_thread)
        return;
    *frame = (struct resil_frame){RESIL_FRAME_OPEN, site, unit, places, innermost, 0};
    innermost = frame;
    if (settings.dir && is_first_call(site_of(frame)))
        initial_clear_stack();
}

void resil_frame_pop(struct resil_frame *frame) {
    innermost = frame->caller;
    frame->state = RESIL_FRAME_CLOSED;
}

struct resil_frame *frames_innermost(void) {
    return innermost;
}

static void add_roots(const struct resil_unit *unit, const struct resil_site *site,
                      const struct resil_place *places, struct buffer *roots) {
    for (int i = 0; i < site->variable_count; i++) {
        const struct resil_variable *variable = &unit->variables[site->first_variable + i];
        if (variable->storage == RESIL_PROVEN_SCRATCH)
            continue;
        BUFFER_PUSH(roots, struct root, variable->name, {(char *)places[i].address, places[i].size},
                    type_of_variable(unit, variable, &places[i]), variable->storage, site);
    }
}

static void add_frames(const struct resil_frame *frame, struct buffer *roots) {
    if (!frame)
        return;
    add_frames(frame->caller, roots);
    add_roots(frame->unit, site_of(frame), frame->places, roots);
}

void frames_add_callers_roots(const struct resil_loop *loop, struct buffer *roots) {
    add_frames(loop->caller, roots);
}

void frames_add_own_roots(const struct resil_loop *loop, const struct resil_place *places,
                          struct buffer *roots) {
    add_roots(loop->unit, frames_site_of(loop), places, roots);
}

void frames_collect_roots(const struct resil_loop *loop, const struct resil_place *places,
                          struct buffer *roots) {
    roots->size = 0;
    frames_add_callers_roots(loop, roots);
    frames_add_own_roots(loop, places, roots);
}

// The allocation may have failed, or be too small for an overwrite that never runs.
static bool is_own_memory(struct range range) {
    struct block block;
    return location_on_stack(range.start) ||
           (heap_find(range.start, &block) && block.start == range.start &&
            range.size <= block.size);
}

void frames_add_scratch(const struct resil_loop *loop, const struct resil_place *places,
                        struct buffer *roots) {
    const struct resil_site *site = frames_site_of(loop);
    for (int i = 0; i < site->variable_count; i++) {
        const struct resil_variable *variable = &loop->unit->variables[site->first_variable + i];
        struct range range = {(char *)places[i].address, places[i].size};
        if (variable->storage == RESIL_PROVEN_SCRATCH && is_own_memory(range))
            BUFFER_PUSH(roots, struct root, variable->name, range, type_bytes, RESIL_SKIPPED, site);
    }
}

// Lines and directories are left out, since a later build may have others.
static void add_site(struct path *path, const struct resil_unit *unit,
                     const struct resil_site *site) {
    path->signature = hash_mix(path->signature, hash_text(site->function));
    path->signature = hash_mix(path->signature, site->name ? hash_text(site->name) : 0);
    path->key = hash_mix(path->key, (uintptr_t)site);
    description_add_site(unit, site);
}

static void set_apart(struct path *path, const struct resil_site *site, unsigned long activation) {
    path->key = hash_mix(path->key, activation);
    path->unclear = site;
}

struct path frames_describe_path(const struct resil_loop *loop, const struct buffer *roots) {
    struct path path = {.site = frames_site_of(loop)};
    const struct resil_site *inner = path.site;
    add_site(&path, loop->unit, inner);
    path.key = hash_mix(path.key, loop->enclosing ? (uint64_t)loop->enclosing->route + 1 : 0);
    if (inner->flags & RESIL_TEMPORARIES)
        set_apart(&path, inner, ++activations);
    for (struct resil_frame *frame = loop->caller; frame; frame = frame->caller) {
        const struct resil_site *site = site_of(frame);
        add_site(&path, frame->unit, site);
        if (!frame->activation)
            frame->activation = ++activations;
        if (site->flags & RESIL_TEMPORARIES)
            set_apart(&path, site, frame->activation);
        // Some function in between has not told its variables.
        if (site->name && strcmp(site->name, inner->function) != 0)
            set_apart(&path, site, ++activations);
        inner = site;
    }
    if (strcmp(inner->function, "main") != 0)
        set_apart(&path, inner, ++activations);
    // A restore can neither bind a reference anew nor resize an array.
    BUFFER_EACH(roots, const struct root, root)
        if (root->storage == RESIL_REFERENT || root->storage == RESIL_IN_PLACE)
            path.key = hash_mix(hash_mix(path.key, (uintptr_t)root->range.start), root->range.size);
    BUFFER_EACH(roots, const struct root, root)
        path.signature = hash_mix(hash_mix(path.signature, hash_text(root->name)),
                                  root->type ? root->type->layout : 0);
    // Where a thread's blocks lie may depend on timing, so a replay must be checked.
    BUFFER_EACH(roots, const struct root, root)
        if (root->storage == RESIL_REFERENT && (root->site->flags & RESIL_PARALLEL) &&
            heap_is_of_threads(root->range.start))
            path.signature = hash_mix(path.signature, (uintptr_t)root->range.start);
    return path;
}

static bool check_site(const struct resil_site *site, struct problem *problem) {
    return !(site->flags & RESIL_REFUSED) ||
           problem_set(problem,
                       "%s:%d: no checkpoint can be taken inside %s; put the resil loop "
                       "around it",
                       site->file, site->line, site->detail);
}

bool frames_check(const struct resil_loop *loop, struct problem *problem) {
    bool allowed = check_site(frames_site_of(loop), problem);
    for (const struct resil_frame *frame = loop->caller; frame; frame = frame->caller)
        allowed &= check_site(site_of(frame), problem);
    return allowed;
}

void frames_mark_restored(const struct resil_loop *loop) {
    for (struct resil_frame *frame = loop->caller; frame; frame = frame->caller)
        frame->state = RESIL_FRAME_RESTORED;
}
