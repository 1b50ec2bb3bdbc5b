// What each instrumented unit tells the runtime about itself.
#include "base/context.h"
#include "entry/entry.h"
#include "job/job.h"
#include "lifecycle/start.h"
#include "resil.h"
#include "state/description.h"
#include "state/globals.h"
#include "state/layout.h"
#include "state/obstacles.h"
#include "state/untyped.h"

void resil_add_unit_v1(struct resil_unit *unit) {
    IN_RUNTIME;
    // A library that was dormant is constructed again.
    if (unit->runtime)
        return;
    entry_prepare();
    executable.has_units = true;
    struct module *module = module_of(unit);
    module->class = MODULE_PROGRAM;
    untyped_exclude((struct range){(char *)unit, sizeof *unit});
    types_add_unit(unit);
    description_add_unit(unit);
    for (int i = 0; i < unit->site_count; i++) {
        const struct resil_site *site = &unit->sites[i];
        executable.has_loops |= site->kind == RESIL_LOOP;
        executable.has_parallel_loops |= site->kind == RESIL_LOOP && (site->flags & RESIL_PARALLEL);
        executable.loop_sites += site->kind == RESIL_LOOP || site->kind == RESIL_REGION;
        if (site->kind == RESIL_ADDRESS)
            layout_pin_program();
        if (site->kind != RESIL_OBSTACLE || !(site->flags & RESIL_ALWAYS))
            continue;
        module->has_untyped_variables = true;
        // Clang can be told to keep threadprivate variables in its OpenMP library's memory.
        if (!modules_save_all || module_names(module, "__kmpc_threadprivate_cached"))
            obstacles_add(site);
    }
    if (job_is_protected())
        start_expect_files();
}

void resil_add_globals(struct resil_unit *unit, const struct resil_global *begin,
                       const struct resil_global *end) {
    IN_RUNTIME;
    for (const struct resil_global *row = begin; row < end; row++) {
        if (row->unit != unit)
            continue;
        const struct resil_variable *variable = &unit->variables[row->variable];
        struct global global = {
            variable->name, {(char *)row->address, row->size}, type_of_unit(unit, variable->type)};
        globals_declare((struct declaration){global, row->scope, types_unit_name(unit)});
    }
}

void resil_add_static(struct resil_unit *unit, int index, const struct resil_place *place) {
    IN_RUNTIME;
    const struct resil_site *site = &unit->sites[index];
    const struct resil_variable *variable = &unit->variables[site->first_variable];
    globals_add_static((struct global){variable->name,
                                       {(char *)place->address, place->size},
                                       type_of_variable(unit, variable, place)},
                       site->flags & RESIL_GUARDED);
}

void resil_set_own(int *variable, int value) {
    untyped_exclude((struct range){(char *)variable, sizeof *variable});
    __atomic_store_n(variable, value, __ATOMIC_RELAXED);
}

void resil_add_serializer(struct resil_unit *unit, int type,
                          unsigned long (*save)(const void *, void *, unsigned long),
                          void (*load)(void *, const void *, unsigned long)) {
    IN_RUNTIME;
    types_add_serializer(type_of_unit(unit, type), (struct serializer){save, load});
}

void resil_pass_obstacle(struct resil_unit *unit, int site) {
    obstacles_add(&unit->sites[site]);
}

int resil_find_type(struct resil_unit *unit, const char *pointer_typeid) {
    return type_index_by_typeid(unit, pointer_typeid);
}

// Nothing tells how many calls of resil_iterate there are, if any.
void resil_expect_loops(void) {
    IN_RUNTIME;
    entry_prepare();
    executable.loop_sites += 2;
    start_expect_files();
}
