#include "state/layout.h"

#include "state/thread_locals.h"
#include "state/untyped.h"

#include <inttypes.h>
#include <string.h>

#define CURE_OF_MOVE                                                                               \
    "Run with the same libraries, LD_PRELOAD, `ulimit -s` and --stage as before, where "           \
    "`setarch -R` is allowed, or start over with --fresh"

struct saved_layout {
    uint64_t digest;
    uint64_t stack; // 0 unless it is pinned
};

// Its name follows, and then its untyped variables, as two strings.
struct saved_module {
    uint32_t identity;
    uint16_t is_pinned, is_initial;
    uint64_t address, build;
    uint64_t thread_locals; // their layout, or 0 if none has changed
    uint64_t heap_pointers; // a digest of those in its variables
};

static bool is_pinned[MODULE_LIMIT];
static bool is_stack_pinned, is_program_pinned, is_same;

// The frames of a waiting thread lead back into the modules whose builds are included.
uint64_t layout_digest(void) {
    uint64_t digest = hash_mix(modules_save_all, (uintptr_t)location_main_frame());
    for (size_t i = 0; i < module_count() && module_at(i)->is_initial; i++) {
        const struct module *module = module_at(i);
        bool has_frames = !i || module->calls_back || module->class == MODULE_CXX ||
                          module->class == MODULE_PROGRAM;
        digest = hash_mix(hash_mix(digest, (uintptr_t)module->image.start),
                          has_frames && modules_save_all ? module_build(module) : module->identity);
    }
    return digest;
}

void layout_forget_pins(void) {
    memset(is_pinned, 0, module_count() * sizeof *is_pinned);
    is_stack_pinned = false;
    if (is_program_pinned && modules_save_all)
        layout_pin_stack();
}

// Each process loads the system's plug-ins where it likes, so nothing saved can depend on them.
void layout_pin(const struct module *module) {
    if (module->is_initial || module_is_saved(module))
        is_pinned[module_index(module)] = true;
}

void layout_pin_stack(void) {
    for (size_t i = 0; !is_stack_pinned && i < module_count(); i++)
        if (module_at(i)->loaded && module_at(i)->class == MODULE_PROGRAM)
            layout_pin(module_at(i));
    is_stack_pinned = true;
}

void layout_pin_program(void) {
    is_program_pinned = true;
}

bool layout_is_pinned(const struct module *module) {
    return is_pinned[module_index(module)];
}

const char *layout_first_pinned(void) {
    for (size_t i = module_count(); i-- > 0;)
        if (is_pinned[i] && module_is_saved(module_at(i)))
            return module_at(i)->name;
    for (size_t i = 0; i < module_count(); i++)
        if (is_pinned[i])
            return module_at(i)->name;
    return NULL;
}

static bool has_changed_thread_locals(const struct module *module) {
    BUFFER_EACH(thread_locals_all(), const struct thread_block, block)
        if (block->module == module && thread_locals_have_changed(block))
            return true;
    return false;
}

static void save_module(struct buffer *image, const struct module *module) {
    static struct buffer variables;
    variables.size = 0;
    if (module_is_saved(module))
        untyped_save(&variables, module);
    bool has_thread_locals = has_changed_thread_locals(module);
    if (!variables.size && !has_thread_locals && !layout_is_pinned(module))
        return;
    BUFFER_PUSH(image, struct saved_module, module->identity, layout_is_pinned(module),
                module->is_initial, (uintptr_t)module->image.start, module_build(module),
                has_thread_locals && !layout_is_pinned(module) ? thread_locals_layout(module) : 0,
                variables.size && !layout_is_pinned(module) ? untyped_digest_heap_pointers(module)
                                                            : 0);
    buffer_append_sized(image, module->name, strlen(module->name) + 1);
    buffer_append_sized(image, variables.data, variables.size);
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    (void)landmarks;
    if (!modules_save_all)
        return;
    BUFFER_PUSH(image, struct saved_layout, layout_digest(),
                is_stack_pinned ? (uintptr_t)location_main_frame() : 0);
    for (size_t i = 0; i < module_count(); i++)
        if (module_at(i)->loaded)
            save_module(image, module_at(i));
}

struct entry {
    const struct saved_module *saved;
    const char *name;
    struct reader variables;
};

static struct entry take_entry(struct reader *section) {
    struct entry entry = {.saved = READER_TAKE(section, struct saved_module)};
    entry.name = reader_take_sized(section).at;
    entry.variables = reader_take_sized(section);
    return entry;
}

static void check_module(struct entry entry, struct problem *problem) {
    const struct module *module = module_by_identity(entry.saved->identity);
    bool is_pinned_there = entry.saved->is_pinned;
    if (!module && is_pinned_there)
        problem_set(problem, "%s: loaded then, and not now. " CURE_OF_MOVE, entry.name);
    if (!module)
        return;
    if (is_pinned_there && module_build(module) != entry.saved->build)
        problem_set(problem,
                    "%s: another build, and memory that has no type is its own or points into it, "
                    "as a library's callbacks do; put the old one back, or start over with --fresh",
                    entry.name);
    if (is_pinned_there && (uintptr_t)module->image.start != entry.saved->address)
        problem_set(problem,
                    "%s: at %#" PRIx64 " then, and at %p now, and memory that has no type is its "
                    "own or points into it. " CURE_OF_MOVE,
                    entry.name, entry.saved->address, (void *)module->image.start);
    if (is_pinned_there && entry.variables.left && !module_is_saved(module))
        problem_set(problem, "%s: saved then, and not now; give --trust the names that it had",
                    entry.name);
    if (entry.saved->thread_locals && entry.saved->thread_locals != thread_locals_layout(module))
        problem_set(problem,
                    "%s: another build, with other thread-local variables; put the old one back, "
                    "or start over with --fresh",
                    entry.name);
}

static void check_section(struct reader section, bool has_loaded_all, struct problem *problem) {
    for (size_t i = 0; !section.left && modules_save_all && i < module_count(); i++)
        if (module_at(i)->has_allocated && !module_at(i)->is_relocatable &&
            module_at(i)->class == MODULE_ADOPTED)
            problem_set(problem,
                        "%s: left out then, and saved now; put back the job's file resil-job, or "
                        "start over with --fresh",
                        module_at(i)->name);
    if (!section.left)
        return;
    uint64_t stack = READER_TAKE(&section, struct saved_layout)->stack;
    while (section.left) {
        struct entry entry = take_entry(&section);
        if (entry.saved->is_initial || has_loaded_all)
            check_module(entry, problem);
    }
    // Before main, that is not known yet.
    if (stack && location_main_frame() && stack != (uintptr_t)location_main_frame())
        problem_set(problem, "the stack: at another address, and memory that has no type points "
                             "into it; run with an environment of about the old size, or start "
                             "over with --fresh");
}

static struct reader section_in(struct reader sections) {
    struct reader section;
    return providers_find_section(sections, &layout_provider, &section) ? section
                                                                        : (struct reader){0};
}

void layout_check(struct reader sections, struct problem *problem) {
    check_section(section_in(sections), false, problem);
}

static void prepare(struct reader saved, bool replaying) {
    (void)replaying;
    struct problem problem = {0};
    check_section(saved, true, &problem);
    if (problem_found(&problem))
        report_fatal("the checkpoint does not fit this process: %s", problem.text);
    is_same = saved.left && READER_TAKE(&saved, struct saved_layout)->digest == layout_digest();
}

bool layout_is_same(void) {
    return is_same;
}

// A module that is not pinned has not changed its variables in the loop, so if anything has moved,
// it keeps what this process's set-up gave it.
static void restore_module(struct entry entry, const struct module *module) {
    if (entry.saved->is_pinned || (is_same && entry.saved->build == module_build(module)))
        untyped_restore(entry.variables, module);
    else if (entry.saved->heap_pointers != untyped_digest_heap_pointers(module))
        report_fatal("the checkpoint does not fit this process, in which set-up gives %s other "
                     "blocks of memory; put the old build and libraries back, or start over with "
                     "--fresh",
                     module->name);
}

void layout_restore_variables(struct reader sections) {
    struct reader section = section_in(sections);
    bool is_in_image[MODULE_LIMIT] = {false};
    if (!section.left)
        return;
    for (READER_TAKE(&section, struct saved_layout); section.left;) {
        struct entry entry = take_entry(&section);
        const struct module *module = module_by_identity(entry.saved->identity);
        if (!module_is_saved(module))
            continue;
        is_in_image[module_index(module)] = true;
        restore_module(entry, module);
    }
    for (size_t i = 0; is_same && i < module_count(); i++)
        if (module_at(i)->is_initial && module_is_saved(module_at(i)) && !is_in_image[i])
            untyped_restore((struct reader){0}, module_at(i));
}

const struct provider layout_provider = {.tag = "layout", .save = save, .prepare = prepare};
