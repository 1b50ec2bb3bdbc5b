#include "wrapper/fortran_unit.h"

#include "common/cleanup.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"
#include "fortran/explanation.h"
#include "fortran/probes.h"
#include "fortran/rewrite.h"
#include "fortran/tables.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

enum { FIXED_COLUMNS = 72 };

struct fortran_unit {
    const struct invocation *invocation;
    const struct argument *argument;
    const char *const *given;
    const char *path; // of the text, which for standard input is a copy
    struct source source;
    struct buffer constructs, sites, probes;
};

static struct fortran_unit open_unit(const struct invocation *invocation,
                                     const struct argument *source) {
    const char *path = source->words[0];
    return (struct fortran_unit){invocation, source, invocation->line.given,
                                 .path = text_equal(path, "-") ? invocation->standard_input : path};
}

// Stays valid until the program ends.
static const char *scratch(const struct fortran_unit *unit, const char *suffix) {
    static struct words paths;
    words_adopt(&paths, unit_scratch_path(unit->invocation, unit->argument, suffix));
    return paths.items[paths.count - 1];
}

static void require_gfortran(const struct fortran_unit *unit) {
    struct words question = invocation_command(unit->invocation, 0);
    words_add(&question, "--version");
    char *version = process_capture(&question, true, &(int){0});
    if (!strstr(version, "GNU Fortran"))
        fail("resilfc needs gfortran, and the compiler behind it says that it is '%.*s'; set "
             "RESIL_FC to a gfortran, and use an MPI that was built for it",
             (int)strcspn(version, "\n"), version);
    free(version);
}

static bool is_marked(const struct fortran_unit *unit, const char *path) {
    if (chosen_loops_lie_in(&unit->invocation->line.loops, path))
        return true;
    size_t size;
    char *text = text_read_file(path, &size);
    bool has_mark = text && source_is_marked(text, size);
    free(text);
    return has_mark;
}

static struct source_form form_of(const struct fortran_unit *unit) {
    const char *form = unit->given[MEANS_SOURCE_FORM], *columns = unit->given[MEANS_FIXED_COLUMNS];
    const char *suffix = path_suffix(unit->argument->words[0]);
    bool is_fixed =
        unit->argument->forced_language && text_starts_with(unit->argument->forced_language, "f77");
    is_fixed |= !strcasecmp(suffix, ".f") || !strcasecmp(suffix, ".for") ||
                !strcasecmp(suffix, ".ftn") || !strcasecmp(suffix, ".fpp");
    return (struct source_form){form ? text_equal(form, "-ffixed-form") : is_fixed,
                                columns ? strtoul(columns, NULL, 10) : FIXED_COLUMNS,
                                unit->given[MEANS_OPENMP] != NULL};
}

// `name` is what the user calls the file at `path`.
static struct source read_marked(const struct fortran_unit *unit, const char *path,
                                 const char *name) {
    char *text = text_must_read(path, NULL);
    struct source source = source_read(
        chosen_loops_mark(&unit->invocation->line.loops, text, name, true), name, form_of(unit));
    free(text);
    return source;
}

static int read_source(struct fortran_unit *unit) {
    const char *path = unit->path;
    const char *choice = unit->given[MEANS_CPP];
    if (choice ? text_equal(choice, "-cpp") : !unit->argument->language->is_preprocessed) {
        struct words command = invocation_command(unit->invocation, STEP_PREPROCESS);
        WORDS_ADD(&command, "-w", "-cpp", "-E");
        argument_add(unit->argument, &command);
        int status =
            invocation_run(unit->invocation, &command, path = scratch(unit, ".preprocessed"), NULL);
        if (status != 0)
            return status;
    }
    unit->source = read_marked(unit, path, unit->argument->words[0]);
    unit->constructs = constructs_find(&unit->source);
    if (unit->invocation->line.wants_probes && !unit->constructs.size)
        unit->probes = probes_find(&unit->source);
    return 0;
}

// For text that has been written anew. The user's standard has been checked on the source, and
// INCLUDE looks beside that.
static struct words command_for_text(const struct fortran_unit *unit, unsigned steps,
                                     const char *text) {
    struct words command = invocation_command(unit->invocation, 0);
    char *path = text_format("%s", unit->argument->words[0]);
    WORDS_ADD(&command, "-I", dirname(path));
    free(path);
    command_line_add_options(&unit->invocation->line, steps, &command);
    backend_add_header_flags(&command);
    if (unit->given[MEANS_STANDARD] && *unit->given[MEANS_STANDARD] == 'f')
        words_add(&command, "-std=gnu");
    WORDS_ADD(&command, "-w", "-nocpp", "-fpreprocessed",
              unit->source.form.is_fixed ? "-ffixed-form" : "-ffree-form",
              "-ffree-line-length-none", "-x", "f95", text);
    return command;
}

static int run_quietly(const struct fortran_unit *unit, struct words *command, const char *output) {
    const char *messages = scratch(unit, ".messages");
    int status = invocation_run(unit->invocation, command, output, messages);
    if (status != 0) {
        char *text = text_must_read(messages, NULL);
        fputs(text, stderr);
        free(text);
        say("%s is correct, but not with Resil's changes; see that each directive stands among "
            "executable statements "
            "and that its clauses name what is in scope. `resil instrument` shows the generated "
            "code",
            unit->argument->words[0]);
    }
    return status;
}

static int find_sites(struct fortran_unit *unit) {
    const char *marked = scratch(unit, ".marked"), *dump_path = scratch(unit, ".dump");
    rewrite_with_marks(&unit->source, &unit->constructs, marked);
    struct words command = command_for_text(unit, STEP_PREPROCESS, marked);
    WORDS_ADD(&command, "-fsyntax-only", "-fdump-fortran-original");
    int status = run_quietly(unit, &command, dump_path);
    char *dump = status == 0 ? text_must_read(dump_path, NULL) : NULL;
    for (size_t i = 0; dump && i < BUFFER_COUNT(&unit->constructs, struct construct); i++) {
        struct site site = variables_choose(
            &unit->source, BUFFER_AT(&unit->constructs, struct construct, i), dump, i);
        buffer_append(&unit->sites, &site, sizeof site);
    }
    free(dump);
    return status;
}

static struct words command_for_source(const struct fortran_unit *unit, unsigned steps) {
    struct words command = invocation_command(unit->invocation, steps | STEP_DEPENDENCIES);
    unit_add_dependency_names(unit->invocation, unit->argument, &command);
    argument_add(unit->argument, &command);
    return command;
}

// Many of gfortran's warnings come from its optimizer, but those are off unless asked for.
static int check_source(const struct fortran_unit *unit, enum product product) {
    struct words command = command_for_source(unit, STEP_WARN);
    if (product != PRODUCT_DIAGNOSTICS &&
        (unit->given[MEANS_WARNINGS] || unit->given[MEANS_ERRORS]) &&
        !unit->given[MEANS_NO_WARNINGS])
        WORDS_ADD(&command, "-c", "-g0", "-o", scratch(unit, ".discarded"));
    else
        WORDS_ADD(&command, "-c", "-fsyntax-only");
    return invocation_run(unit->invocation, &command, NULL, NULL);
}

static int analyse(struct fortran_unit *unit, enum product product) {
    require_gfortran(unit);
    int status = check_source(unit, product);
    if (status == 0)
        status = read_source(unit);
    return status == 0 && unit->constructs.size ? find_sites(unit) : status;
}

static bool wants_debug_information(const struct fortran_unit *unit) {
    return unit->given[MEANS_DEBUG] && !text_equal(unit->given[MEANS_DEBUG], "0");
}

// A restart unwinds these frames, and finds their variables by the debug information. So each must
// have one place there, and have it to itself.
static void add_object_flags(struct words *command, const char *object) {
    WORDS_ADD(command, "-g2", "-gno-split-dwarf", "-fno-debug-types-section", "-fno-lto",
              "-fasynchronous-unwind-tables", "-fno-var-tracking", "-fstack-reuse=none",
              "-fno-ira-share-spill-slots", "-c", "-o", object);
}

static bool has_inlined_loop(const struct fortran_unit *unit, const struct object *object) {
    BUFFER_EACH(&unit->sites, const struct site, site)
        if (!site->is_in_program && words_contain(&object->inlined, site->procedure))
            return true;
    return false;
}

// The loop's procedure needs a frame of its own, apart from its caller's variables.
static int compile_rewritten(const struct fortran_unit *unit, const char *path,
                             struct object *object) {
    const char *text = scratch(unit, ".instrumented");
    if (unit->probes.size)
        rewrite_with_probes(&unit->source, &unit->probes, text);
    else
        rewrite_with_heads(&unit->source, &unit->sites, text);
    for (bool may_inline = true;; may_inline = false) {
        struct words command = command_for_text(unit, STEP_PREPROCESS | STEP_COMPILE, text);
        WORDS_ADD(&command, "-fno-partial-inlining",
                  may_inline ? "-fno-inline-functions-called-once" : "-fno-inline");
        add_object_flags(&command, path);
        int status = run_quietly(unit, &command, NULL);
        if (status != 0)
            return status;
        *object = object_read(path);
        if (!may_inline || !has_inlined_loop(unit, object))
            return 0;
    }
}

static int compile_as_it_is(const struct fortran_unit *unit, bool is_checked, const char *path,
                            struct object *object) {
    struct words command = command_for_source(unit, STEP_WARN | STEP_COMPILE);
    if (is_checked)
        words_add(&command, "-w");
    add_object_flags(&command, path);
    int status = invocation_run(unit->invocation, &command, NULL, NULL);
    if (status == 0)
        *object = object_read(path);
    if (status != 0 || !object->is_of_gfortran)
        require_gfortran(unit);
    return status;
}

static int run_tool(struct words *command) {
    if (!path_names_program(command->items[0]))
        fail("resilfc needs %s; install a C compiler and binutils", command->items[0]);
    int status = process_run(command, (struct redirection){0});
    words_free(command);
    return status;
}

static int add_tables(const struct fortran_unit *unit, struct object *object, const char *path,
                      const char *output) {
    const char *level = unit->given[MEANS_OPTIMIZATION], *tables = scratch(unit, ".tables.c"),
               *compiled = scratch(unit, ".tables.o");
    const char *stack_arrays = unit->given[MEANS_STACK_ARRAYS];
    struct words command = {0}, edits = {0};
    words_add(&edits, "objcopy");
    tables_write(object,
                 (struct table_request){unit->argument->words[0], &unit->sites,
                                        stack_arrays || (level && text_equal(level, "fast"))},
                 tables, &edits);
    if (!wants_debug_information(unit))
        words_add(&edits, "--strip-debug");
    words_add(&edits, path);
    WORDS_ADD(&command, "cc", "-w", "-fPIC", "-fexceptions", "-pipe", "-c", tables, "-o", compiled);
    backend_add_header_flags(&command);
    int status = run_tool(&command);
    if (status == 0)
        status = run_tool(&edits);
    if (status != 0)
        return status;
    WORDS_ADD(&command, "ld", "-r", path, compiled, "-o", output);
    status = run_tool(&command);
    if (status == 0)
        object_mend_large_commons(output);
    return status;
}

static bool has_read(const struct fortran_unit *unit, const char *path) {
    bool is_read = path_same_file(path, unit->path);
    const char *last = NULL;
    BUFFER_EACH(&unit->source.lines, const struct source_line, line) {
        if (is_read || line->file == last)
            continue;
        char *name = source_file_name(line);
        is_read = path_same_file(path, name);
        free(name);
        last = line->file;
    }
    return is_read;
}

static void refuse_included_directive(const struct fortran_unit *unit, const char *path) {
    struct source included = read_marked(unit, path, path);
    for (size_t i = 0; i < source_statement_count(&included); i++)
        if (source_statement(&included, i)->is_directive)
            source_refuse(&included, i,
                          "a directive cannot come from an INCLUDE line; write #include in %s and "
                          "build it with -cpp, or move the loop there",
                          unit->argument->words[0]);
}

// Only the object tells which files the source has included.
static int compile(struct fortran_unit *unit, bool has_mark, enum product product, const char *path,
                   struct object *object) {
    int status = has_mark ? analyse(unit, product) : 0;
    if (status == 0)
        status = unit->sites.size || unit->probes.size
                     ? compile_rewritten(unit, path, object)
                     : compile_as_it_is(unit, has_mark, path, object);
    for (size_t i = 0; status == 0 && i < object->files.count; i++) {
        const char *file = object->files.items[i];
        if (!is_marked(unit, file) || has_read(unit, file))
            continue;
        if (!has_mark)
            return compile(unit, true, product, path, object);
        refuse_included_directive(unit, file);
    }
    return status;
}

int fortran_unit_compile(const struct invocation *invocation, const struct argument *source,
                         enum product product, const char *output) {
    struct fortran_unit unit = open_unit(invocation, source);
    if (product == PRODUCT_ASSEMBLY)
        fail("resilfc cannot write assembler for %s, since it adds to the finished object; use -c",
             source->words[0]);
    bool has_mark = is_marked(&unit, unit.path) || invocation->line.wants_probes;
    if (product == PRODUCT_DIAGNOSTICS)
        return has_mark ? analyse(&unit, product) : check_source(&unit, product);
    struct object object;
    const char *path = scratch(&unit, ".compiled.o");
    int status = compile(&unit, has_mark, product, path, &object);
    if (status != 0)
        return status;
    cleanup_remove_later(output);
    status = add_tables(&unit, &object, path, output);
    if (status == 0)
        cleanup_keep(output);
    return status;
}

int fortran_unit_instrument(const struct invocation *invocation, const struct argument *source,
                            const char *output) {
    struct fortran_unit unit = open_unit(invocation, source);
    int status = analyse(&unit, PRODUCT_DIAGNOSTICS);
    output = text_equal(output, "-") ? "/dev/stdout" : output;
    if (status == 0 && invocation->explains)
        explanation_write(&unit.source, &unit.sites, output);
    else if (status == 0)
        rewrite_with_heads(&unit.source, &unit.sites, output);
    return status;
}
