#include "wrapper/unit.h"

#include "common/cleanup.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"
#include "fortran/source.h"
#include "wrapper/directives.h"
#include "wrapper/fortran_unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct unit {
    const struct invocation *invocation;
    const struct argument *source;
    const struct command_line *line;
    const char *scratch_choice; // for the arrays that a loop overwrites
    char *preprocessed;
    char *messages; // of the last step; they wait until the source is known to be correct
    bool backend_is_clang;
    bool has_directive;
    bool directives_name_functions;
};

char *unit_scratch_path(const struct invocation *invocation, const struct argument *source,
                        const char *suffix) {
    // A directory each, since two sources may have the same name.
    char *number = text_format("%td", source - invocation->line.arguments);
    char *directory = cleanup_scratch_path(number);
    mkdir(directory, 0700);
    char *name = path_with_suffix(path_base(source->words[0]), suffix);
    char *path = text_format("%s/%s", directory, name);
    free(name);
    free(directory);
    free(number);
    return path;
}

static const char *scratch_choice(void) {
    const char *choice = text_from_environment("RESIL_SCRATCH");
    if (choice && strcasecmp(choice, "skip") != 0 && strcasecmp(choice, "save") != 0)
        fail("RESIL_SCRATCH: bad value '%s'; expected skip or save", choice);
    return choice && strcasecmp(choice, "save") == 0 ? "save" : "skip";
}

static void check_output(const struct argument *source, const char *output) {
    if (output && path_is_regular_file(output) && path_same_file(source->words[0], output))
        fail("the output %s is the source file itself; give -o another name", output);
}

static struct unit open_unit(const struct invocation *invocation, const struct argument *source) {
    return (struct unit){.invocation = invocation,
                         .source = source,
                         .line = &invocation->line,
                         .scratch_choice = scratch_choice(),
                         .preprocessed = unit_scratch_path(invocation, source, ".preprocessed"),
                         .messages = unit_scratch_path(invocation, source, ".messages")};
}

static void close_unit(struct unit *unit) {
    free(unit->preprocessed);
    free(unit->messages);
}

static void show_messages(const struct unit *unit) {
    char *messages = text_read_file(unit->messages, NULL);
    if (messages)
        fputs(messages, stderr);
    free(messages);
}

void unit_add_dependency_names(const struct invocation *invocation, const struct argument *source,
                               struct words *command) {
    const char *const *given = invocation->line.given;
    if (!given[MEANS_DEPENDENCIES])
        return;
    char *object = path_with_suffix(path_base(source->words[0]), ".o");
    const char *target = given[MEANS_OUTPUT] ? given[MEANS_OUTPUT] : object;
    char *file = path_with_suffix(target, ".d");
    if (!given[MEANS_DEPENDENCY_FILE])
        WORDS_ADD(command, "-MF", file);
    if (!given[MEANS_DEPENDENCY_TARGET])
        WORDS_ADD(command, "-MQ", target);
    free(file);
    free(object);
}

static void write_line_marker(FILE *stream, const char *path) {
    char *quoted = source_quote(path);
    fprintf(stream, "# 1 %s\n", quoted);
    free(quoted);
}

// Text that is already preprocessed lacks the predefined macros, which tell the instrumenter about
// the compiler and the target. They are in `unit->preprocessed`; this adds the text to them.
static void append_preprocessed_source(const struct unit *unit) {
    const char *path = unit->source->words[0];
    char *contents =
        text_must_read(text_equal(path, "-") ? unit->invocation->standard_input : path, NULL);
    const char *text = text_skip_byte_order_mark(contents);
    char *macros = text_must_read(unit->preprocessed, NULL);

    FILE *joined = text_create(unit->preprocessed);
    // The first line marker names the unit in the debug information, so it stays first.
    if (text_starts_with(text, "# "))
        fwrite(text, 1, (size_t)(text_next_line(text) - text), joined);
    else
        write_line_marker(joined, path);
    write_line_marker(joined, "<built-in>");
    fputs(macros, joined);
    write_line_marker(joined, path);
    fputs(text, joined);
    text_close(joined, unit->preprocessed);
    free(macros);
    free(contents);
}

static void mark_chosen_loops(const struct unit *unit, const char *text) {
    char *marked = chosen_loops_mark(&unit->line->loops, text, unit->source->words[0], false);
    FILE *file = text_create(unit->preprocessed);
    fputs(marked, file);
    text_close(file, unit->preprocessed);
    free(marked);
}

static int preprocess(struct unit *unit) {
    const struct language *language = unit->source->language;
    struct words command;
    if (language->is_preprocessed) {
        command = invocation_command(unit->invocation, STEP_INSTRUMENT);
        WORDS_ADD(&command, "-w", "-E", "-dM", "-x", language_with(language->is_cxx, false)->name,
                  "/dev/null");
    } else {
        command = invocation_command(unit->invocation, STEP_PREPROCESS | STEP_DEPENDENCIES);
        unit_add_dependency_names(unit->invocation, unit->source, &command);
        WORDS_ADD(&command, "-w", "-E", "-dD");
        argument_add(unit->source, &command);
    }
    // Not -o: with -Wp,-MD clang would take that name for the rule's target.
    int status = invocation_run(unit->invocation, &command, unit->preprocessed, unit->messages);
    if (status != 0)
        return status;
    if (language->is_preprocessed)
        append_preprocessed_source(unit);

    char *text = text_must_read(unit->preprocessed, NULL);
    unit->backend_is_clang = strstr(text, "\n#define __clang__ ") != NULL;
    unit->has_directive = directives_find(text) != NULL;
    unit->directives_name_functions = directives_name_functions(text);
    if (unit->line->loops.size)
        mark_chosen_loops(unit, text);
    free(text);
    return 0;
}

enum warnings { WARNINGS_OF_FRONT_END, WARNINGS_IF_ANY, WARNINGS_ALL };

// Many of gcc's warnings come from its optimizer, and hardly any of clang's.
static enum warnings warnings_wanted(const struct unit *unit) {
    const char *choice = text_from_environment("RESIL_WARNINGS");
    if (choice && strcasecmp(choice, "all") != 0 && strcasecmp(choice, "front-end") != 0)
        fail("RESIL_WARNINGS: bad value '%s'; expected all or front-end", choice);
    const char *const *given = unit->line->given;
    if (given[MEANS_SYNTAX_ONLY] || given[MEANS_NO_WARNINGS])
        return WARNINGS_OF_FRONT_END;
    if (choice)
        return strcasecmp(choice, "all") == 0 ? WARNINGS_ALL : WARNINGS_OF_FRONT_END;
    if (given[MEANS_LATE_DIAGNOSTICS])
        return WARNINGS_ALL;
    return unit->backend_is_clang ? WARNINGS_OF_FRONT_END
           : given[MEANS_ERRORS]  ? WARNINGS_ALL
                                  : WARNINGS_IF_ANY;
}

// `messages` is a file, or NULL for the user to see them.
static pid_t start_warnings(const struct unit *unit, bool makes_code, const char *messages) {
    struct words command = invocation_command(unit->invocation, STEP_WARN);
    if (unit->has_directive)
        words_add(&command, "-Wno-unknown-pragmas");
    if (unit->directives_name_functions)
        words_add(&command, "-Wno-unused-function");
    // Clang must not object to the wrapper's own options.
    if (unit->backend_is_clang)
        words_add(&command, "-Qunused-arguments");
    if (makes_code) {
        char *discarded = unit_scratch_path(unit->invocation, unit->source, ".discarded");
        WORDS_ADD(&command, "-c", "-o", discarded);
        if (!unit->backend_is_clang) // clang places its remarks by the debug information
            words_add(&command, "-g0");
        free(discarded);
    } else {
        WORDS_ADD(&command, "-c", "-fsyntax-only");
    }
    argument_add(unit->source, &command);
    return invocation_start(unit->invocation, &command, NULL, messages);
}

static int instrument(const struct unit *unit, const char *output) {
    char *instrumenter = path_in_installation("bin/resil-instrumenter");
    struct words command = {0};
    WORDS_ADD(&command, instrumenter, "--language", unit->source->language->is_cxx ? "c++" : "c",
              "--backend", unit->backend_is_clang ? "clang" : "gcc", "--scratch",
              unit->scratch_choice, unit->preprocessed, "-o", output);
    if (unit->invocation->explains)
        words_add(&command, "--explain");
    words_add(&command, "--");
    command_line_add_options(unit->line, STEP_INSTRUMENT, &command);
    free(instrumenter);
    return invocation_run(unit->invocation, &command, NULL, unit->messages);
}

// When one command compiles and links, coverage notes and the like are named after the program.
static void add_side_file_prefix(const struct unit *unit, struct words *command) {
    const char *program = unit->line->given[MEANS_OUTPUT];
    char *prefix = text_format("%s-", program ? program : "a");
    WORDS_ADD(command, "-dumpdir", prefix);
    free(prefix);
}

static void add_product(const struct unit *unit, enum product product, const char *output,
                        struct words *command) {
    const char *const *given = unit->line->given;
    if (product == PRODUCT_OBJECT_TO_LINK && (given[MEANS_SIDE_FILES] || given[MEANS_TEMPORARIES]))
        add_side_file_prefix(unit, command);
    WORDS_ADD(command, product == PRODUCT_ASSEMBLY ? "-S" : "-c", "-o", output);
}

// Only the compiler knows where it would keep the preprocessed text. The rest is written over.
static int keep_temporaries(const struct unit *unit, enum product product, const char *output,
                            const char *messages) {
    struct words command = invocation_command(unit->invocation, STEP_PREPROCESS | STEP_COMPILE);
    words_add(&command, "-w");
    add_product(unit, product, output, &command);
    argument_add(unit->source, &command);
    return invocation_run(unit->invocation, &command, NULL, messages);
}

static void add_warning_options(const struct unit *unit, struct words *command) {
    for (size_t i = 0; i < unit->line->argument_count; i++) {
        const struct argument *argument = &unit->line->arguments[i];
        if (argument->option && (argument->option->meaning == MEANS_WARNINGS ||
                                 text_equal(argument->option->spelling, "-Wno-")))
            argument_add(argument, command);
    }
    words_add(command, "-Wno-unknown-pragmas");
}

static int compile(const struct unit *unit, const char *instrumented, enum product product,
                   const char *output, const char *messages, bool warns) {
    int status = unit->line->given[MEANS_TEMPORARIES]
                     ? keep_temporaries(unit, product, output, messages)
                     : 0;
    if (status != 0)
        return status;
    bool is_cxx = unit->source->language->is_cxx;
    struct words command = invocation_command(unit->invocation, STEP_COMPILE);
    if (warns)
        add_warning_options(unit, &command);
    else
        words_add(&command, "-w");
    // A restart unwinds through these frames, in C too.
    WORDS_ADD(&command, "-fexceptions", "-funwind-tables");
    if (is_cxx)
        words_add(&command, "-fthreadsafe-statics");
    add_product(unit, product, output, &command);
    // Clang makes no code for a device from text that is said to be preprocessed.
    bool offloads = unit->line->given[MEANS_OFFLOADING];
    if (offloads)
        WORDS_ADD(&command, "-undef", "-fno-trigraphs");
    WORDS_ADD(&command, "-x", language_with(is_cxx, !offloads)->name, instrumented);
    return invocation_run(unit->invocation, &command, NULL, messages);
}

static bool has_text(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0;
}

static void explain_rejection(const struct unit *unit, const char *compiler_messages) {
    char *messages = text_must_read(compiler_messages, NULL);
    fputs(messages, stderr);
    free(messages);
    say("%s is correct, but the last step of compiling it failed; if the message above is about "
        "generated code, `resil instrument` shows that code",
        unit->source->words[0]);
}

static void remove_unless_kept(const char *output) {
    if (output && !text_equal(output, "-"))
        cleanup_remove_later(output);
}

int unit_compile(const struct invocation *invocation, const struct argument *source,
                 enum product product, const char *output) {
    check_output(source, output);
    if (source->language->is_fortran)
        return fortran_unit_compile(invocation, source, product, output);
    struct unit unit = open_unit(invocation, source);
    char *instrumented = unit_scratch_path(
        invocation, source, language_with(source->language->is_cxx, true)->suffixes[0]);
    char *compiler_messages = unit_scratch_path(invocation, source, ".compiler-messages");

    int status = preprocess(&unit);
    enum warnings wanted = warnings_wanted(&unit);
    char *first_look =
        wanted == WARNINGS_IF_ANY ? unit_scratch_path(invocation, source, ".first-look") : NULL;
    pid_t warnings = start_warnings(&unit, wanted == WARNINGS_ALL, first_look);
    if (status == 0)
        status = instrument(&unit, instrumented);
    if (first_look)
        warnings = process_wait(warnings) != 0 || has_text(first_look)
                       ? start_warnings(&unit, true, NULL)
                       : 0;
    int compiler_status = 0;
    if (status == 0 && product != PRODUCT_DIAGNOSTICS) {
        remove_unless_kept(output);
        compiler_status =
            compile(&unit, instrumented, product, output, compiler_messages, !warnings);
    }
    if (!warnings && has_text(compiler_messages)) {
        warnings = start_warnings(&unit, true, NULL);
        // A pragma may make an error of a warning that only the instrumented text gets.
        if (compiler_status != 0)
            compiler_status =
                compile(&unit, instrumented, product, output, compiler_messages, false);
    }
    free(first_look);

    // An error in the source is reported once, by the user's compiler.
    int source_status = warnings ? process_wait(warnings) : 0;
    if (source_status != 0) {
        status = source_status;
    } else {
        show_messages(&unit);
        if (compiler_status != 0) {
            explain_rejection(&unit, compiler_messages);
            status = compiler_status;
        } else if (status > 128) {
            say("a step of compiling %s died of signal %d; RESIL_VERBOSE=1 shows the steps",
                source->words[0], status - 128);
        }
    }
    if (status == 0 && output)
        cleanup_keep(output);
    free(compiler_messages);
    free(instrumented);
    close_unit(&unit);
    return status;
}

int unit_instrument(const struct invocation *invocation, const struct argument *source,
                    const char *output) {
    check_output(source, output);
    if (source->language->is_fortran)
        return fortran_unit_instrument(invocation, source, output);
    struct unit unit = open_unit(invocation, source);
    int status = preprocess(&unit);
    if (status == 0) {
        remove_unless_kept(output);
        status = instrument(&unit, output);
    }
    show_messages(&unit);
    if (status == 0)
        cleanup_keep(output);
    close_unit(&unit);
    return status;
}
