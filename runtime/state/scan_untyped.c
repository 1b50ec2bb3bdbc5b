// The part of a scan that covers the untyped variables, thread-local storage and mappings.
#include "state/anonymous.h"
#include "state/layout.h"
#include "state/scanner.h"
#include "state/thread_locals.h"
#include "state/untyped.h"

static enum pointer_use use_in(const struct module *module) {
    return module->is_relocatable ? POINTER_GUESSED_QUIETLY : POINTER_IN_LIBRARY;
}

static void scan_thread_locals(struct scanner *scanner) {
    BUFFER_EACH(thread_locals_all(), const struct thread_block, block) {
        bool is_of_program = block->module->class == MODULE_PROGRAM;
        if (!thread_locals_have_changed(block))
            continue;
        if (!is_of_program)
            layout_pin(block->module);
        scanner->variable = "a thread-local variable";
        pointers_guess(scanner, block->range,
                       is_of_program ? POINTER_IN_CLOSURE : use_in(block->module));
    }
}

static bool has_changed_in_loop(struct scanner *scanner, const struct module *module) {
    const struct buffer *digests = &scanner->anchors->untyped;
    return module_index(module) < BUFFER_COUNT(digests, uint64_t) &&
           *BUFFER_AT(digests, uint64_t, module_index(module)) != untyped_digest(module);
}

static void judge_module(struct scanner *scanner, const struct module *module) {
    bool is_library = module->class == MODULE_ADOPTED;
    if (!modules_save_all && is_library) {
        scanner->variable = module->name;
        pointers_guess(scanner, module->data, POINTER_GUESSED_QUIETLY);
    } else if (scanner->new_anchors) {
        *BUFFER_AT(&scanner->new_anchors->untyped, uint64_t, module_index(module)) =
            untyped_digest(module);
    } else if (modules_save_all) {
        if (!module->is_initial || (is_library && module->has_allocated) ||
            has_changed_in_loop(scanner, module))
            layout_pin(module);
    } else if (!foreign_is_trusted(module->name) && !module->has_untyped_variables &&
               has_changed_in_loop(scanner, module)) {
        problem_set(&scanner->findings->problem,
                    "code built without Resil in %s changes its variables in the loop; build all "
                    "its objects with resilcc, or" CURE_OF_FIXED_ADDRESSES,
                    module->name);
    }
}

void scan_untyped_begin(struct scanner *scanner) {
    for (size_t i = 0; scanner->new_anchors && i < module_count(); i++)
        BUFFER_PUSH(&scanner->new_anchors->untyped, uint64_t, 0);
    for (size_t i = 0; i < module_count(); i++)
        if (module_at(i)->loaded && module_is_saved(module_at(i)))
            judge_module(scanner, module_at(i));
    scan_thread_locals(scanner);
    scanner->variable = "memory from mmap";
    BUFFER_EACH(anonymous_ranges(), const struct anonymous_range, mapped)
        pointers_guess(scanner, mapped->range,
                       mapped->is_of_library ? POINTER_IN_LIBRARY : POINTER_GUESSED_QUIETLY);
}

static void scan_module(struct scanner *scanner, const struct module *module,
                        enum pointer_use use) {
    static struct buffer changed;
    scanner->variable = module->name;
    scanner->block_type = NULL;
    untyped_list_changed(module, &changed);
    BUFFER_EACH(&changed, const struct range, range)
        pointers_guess(scanner, *range, use);
}

// The variables of a pinned module may pin others.
void scan_untyped_variables(struct scanner *scanner) {
    bool is_done[MODULE_LIMIT] = {false};
    if (!modules_save_all)
        return;
    for (bool has_found = true; has_found;) {
        has_found = false;
        for (size_t i = 0; i < module_count(); i++) {
            const struct module *module = module_at(i);
            if (is_done[i] || !module_is_saved(module) || !layout_is_pinned(module))
                continue;
            is_done[i] = has_found = true;
            scan_module(scanner, module, use_in(module));
        }
    }
    for (size_t i = 0; i < module_count(); i++)
        if (!is_done[i] && module_at(i)->loaded && module_is_saved(module_at(i)))
            scan_module(scanner, module_at(i), POINTER_IN_SET_UP);
}
