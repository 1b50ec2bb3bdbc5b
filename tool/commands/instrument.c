// `resil instrument`: the instrumenter as a build step.
#include "commands/instrument.h"

#include "commands/commands.h"
#include "commands/compile_commands.h"
#include "commands/flags.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"
#include "wrapper/unit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "usage: resil instrument FILE -o OUTPUT [-p BUILD] [-- COMPILER_FLAG...]\n\n"
    "Writes FILE preprocessed and instrumented. Name OUTPUT *.i for C or *.ii for C++, and "
    "compile\n"
    "it with the same compiler and flags, followed by -w -fexceptions -funwind-tables.\n\n"
    "  -o OUTPUT   the file to write, or - for standard output\n"
    "  -p BUILD    take the compiler and its flags from BUILD/compile_commands.json\n\n"
    "example:\n  resil instrument solver.c -o solver.i -- -Iinclude\n";

static struct instrument_request parse_request(char **cursor) {
    struct instrument_request request = {0};
    while (*cursor && !text_equal(*cursor, "--")) {
        const char *value;
        if (flags_is_help(*cursor)) {
            flags_print_help(help);
        } else if ((value = flags_take(&cursor, "-o"))) {
            request.output = value;
        } else if ((value = flags_take(&cursor, "-p"))) {
            request.build = value;
        } else if (**cursor == '-') {
            fail_usage("unknown flag '%s'; the compiler's flags go after --", *cursor);
        } else if (request.source) {
            fail_usage("two files were given, %s and %s; instrument them one at a time",
                       request.source, *cursor);
        } else {
            request.source = *cursor++;
        }
    }
    request.flags = *cursor ? cursor + 1 : cursor;
    if (!request.source || !request.output)
        fail_usage("the %s is missing; give it as in `resil instrument main.c -o main.i`",
                   request.source ? "output" : "source file");
    return request;
}

// Enters the command's directory. The command's own output and dependency file are the build's, and
// are left alone.
static struct backend recorded_backend(const struct instrument_request *request,
                                       struct words *arguments) {
    struct words command = {0}, recorded = {0};
    char *directory = compile_commands_find(request->build, request->source, &command);
    if (chdir(directory) != 0)
        fail("cannot enter %s, where %s is compiled: %s", directory, request->source,
             strerror(errno));
    struct backend backend = backend_from_command(&(struct words){0}, command.items[0]);
    words_add_array(&recorded, (const char *const *)command.items + 1);

    struct command_line line;
    command_line_parse(&line, &recorded, backend.driver);
    command_line_add_options(&line, STEP_PREPROCESS | STEP_INSTRUMENT, arguments);
    if (line.given[MEANS_LANGUAGE])
        WORDS_ADD(arguments, "-x", line.given[MEANS_LANGUAGE]);
    command_line_free(&line);
    words_free(&recorded);
    words_free(&command);
    free(directory);
    return backend;
}

int instrument_carry_out(const struct instrument_request *request) {
    if (access(request->source, R_OK) != 0)
        fail_usage("cannot read %s: %s", request->source, strerror(errno));
    bool changes_directory = request->build != NULL;
    char *source =
        changes_directory ? path_absolute(request->source) : text_format("%s", request->source);
    char *output = changes_directory && !text_equal(request->output, "-")
                       ? path_absolute(request->output)
                       : text_format("%s", request->output);

    struct words words = {0};
    const struct language *by_suffix = language_of_file(source, DRIVER_FORTRAN);
    struct backend backend = request->build
                                 ? recorded_backend(request, &words)
                                 : backend_from_mpi(!by_suffix              ? DRIVER_C
                                                    : by_suffix->is_fortran ? DRIVER_FORTRAN
                                                    : by_suffix->is_cxx     ? DRIVER_CXX
                                                                            : DRIVER_C);
    words_add_array(&words, (const char *const *)request->flags);
    WORDS_ADD(&words, "-o", output, source);

    struct invocation invocation;
    invocation_init(&invocation, backend, &words);
    invocation.explains = request->explains;
    const struct argument *input = &invocation.line.arguments[invocation.line.argument_count - 1];
    if (!input->language)
        fail_usage("the name %s does not say whether it is C or C++; add `-- -x c` or `-- -x c++`",
                   request->source);
    int status = unit_instrument(&invocation, input, output);
    invocation_free(&invocation);
    words_free(&words);
    free(output);
    free(source);
    return status;
}

int command_instrument(char **arguments) {
    struct instrument_request request = parse_request(arguments);
    return instrument_carry_out(&request);
}
