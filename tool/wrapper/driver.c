#include "wrapper/driver.h"

#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"
#include "wrapper/directives.h"
#include "wrapper/link.h"
#include "wrapper/showme.h"
#include "wrapper/unit.h"

#include <stdlib.h>

// Runs the user's command with no instrumenting, and without the sources if they are done already.
static int pass_on(const struct invocation *invocation, bool with_sources) {
    const struct command_line *line = &invocation->line;
    struct words command = invocation_command(invocation, 0);
    for (size_t i = 0; i < line->argument_count; i++) {
        const struct argument *argument = &line->arguments[i];
        if (with_sources || !argument->language)
            argument_add(argument, &command);
    }
    if (line->input_count > 0)
        backend_add_header_flags(&command);
    return invocation_run(invocation, &command, NULL, NULL);
}

// Build systems identify a compiler by the first lines, so those are the back end's.
static int print_version(const struct invocation *invocation) {
    int status = pass_on(invocation, true);
    printf("%s (Resil) %s\n", backend_wrapper_name(invocation->backend.driver), RESIL_VERSION);
    return status;
}

static char *output_of(const struct command_line *line, const struct argument *source,
                       enum product product) {
    if (product == PRODUCT_DIAGNOSTICS)
        return NULL;
    if (line->given[MEANS_OUTPUT])
        return text_format("%s", line->given[MEANS_OUTPUT]);
    return path_with_suffix(path_base(source->words[0]), product == PRODUCT_ASSEMBLY ? ".s" : ".o");
}

// Like a compiler, this goes on to the next source after an error.
static int compile_each(const struct invocation *invocation, enum product product) {
    const struct command_line *line = &invocation->line;
    if (product != PRODUCT_DIAGNOSTICS && line->given[MEANS_OUTPUT] && line->source_count > 1)
        fail("cannot give -o with -c or -S and several sources; compile them one at a time");
    if (line->source_count == 0)
        return pass_on(invocation, true);
    int status = 0;
    for (size_t i = 0; i < line->argument_count; i++) {
        const struct argument *source = &line->arguments[i];
        if (!source->language)
            continue;
        char *output = output_of(line, source, product);
        int source_status = unit_compile(invocation, source, product, output);
        if (status == 0)
            status = source_status;
        free(output);
    }
    if (status == 0 && line->input_count > line->source_count)
        status = pass_on(invocation, false);
    return status;
}

static bool is_header(const struct argument *input) {
    static const char *const suffixes[] = {".h", ".hh", ".hpp", ".hxx", ".H", NULL};
    if (input->forced_language)
        return text_equal(input->forced_language, "c-header") ||
               text_equal(input->forced_language, "c++-header");
    for (const char *const *suffix = suffixes; *suffix; suffix++)
        if (text_equal(path_suffix(input->words[0]), *suffix))
            return true;
    return false;
}

// A command with nothing but headers precompiles them, and one with no input asks a question.
static bool has_something_to_link(const struct command_line *line) {
    for (size_t i = 0; i < line->argument_count; i++)
        if (!line->arguments[i].option && !is_header(&line->arguments[i]))
            return true;
    return line->given[MEANS_LINKER_INPUT] != NULL;
}

static int dispatch(const struct invocation *invocation) {
    const char *const *given = invocation->line.given;
    if (given[MEANS_SHOW])
        return showme_answer(invocation);
    if (given[MEANS_VERSION])
        return print_version(invocation);
    if (given[MEANS_NO_CODE] || !has_something_to_link(&invocation->line))
        return pass_on(invocation, true);
    if (given[MEANS_PREPROCESS])
        return directives_preprocess(invocation);
    if (given[MEANS_SYNTAX_ONLY])
        return compile_each(invocation, PRODUCT_DIAGNOSTICS);
    if (given[MEANS_ASSEMBLY])
        return compile_each(invocation, PRODUCT_ASSEMBLY);
    if (given[MEANS_COMPILE])
        return compile_each(invocation, PRODUCT_OBJECT);
    return link_program(invocation);
}

int driver_run(struct backend backend, const struct words *arguments) {
    struct invocation invocation;
    invocation_init(&invocation, backend, arguments);
    int status = dispatch(&invocation);
    invocation_free(&invocation);
    return status;
}
