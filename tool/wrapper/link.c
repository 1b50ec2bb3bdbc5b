#include "wrapper/link.h"

#include "common/cleanup.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"
#include "wrapper/cuda.h"
#include "wrapper/refusals.h"
#include "wrapper/unit.h"

#include <stdlib.h>
#include <string.h>

// Linux allows a command at least 128 KiB, which the environment shares.
enum { LONGEST_DIRECT_COMMAND = 64 * 1024 };

// Build systems use response files for commands that are too long to execute.
static void add_arguments(struct words *command, const struct words *arguments) {
    size_t length = 0;
    for (size_t i = 0; i < arguments->count; i++)
        length += strlen(arguments->items[i]) + 1;
    if (length <= LONGEST_DIRECT_COMMAND) {
        words_extend(command, arguments);
        return;
    }
    char *path = cleanup_scratch_path("link.rsp");
    FILE *file = text_create(path);
    words_print(arguments, file);
    text_close(file, path);
    words_adopt(command, text_format("@%s", path));
    free(path);
}

static int add_compiled(const struct invocation *invocation, const struct argument *source,
                        struct words *arguments) {
    const char *program = invocation->line.given[MEANS_OUTPUT];
    if (program && path_is_regular_file(program) && path_same_file(source->words[0], program))
        fail("the output %s is the source file itself; give -o another name", program);
    char *object = unit_scratch_path(invocation, source, ".o");
    int status = unit_compile(invocation, source, PRODUCT_OBJECT_TO_LINK, object);
    words_adopt(arguments, object);
    return status;
}

// The user's arguments in their order, each source replaced by its object.
static int add_user_arguments(const struct invocation *invocation, struct words *arguments) {
    int status = 0;
    bool language_is_forced = false;
    for (size_t i = 0; i < invocation->line.argument_count; i++) {
        const struct argument *argument = &invocation->line.arguments[i];
        if (!invocation->line.given[MEANS_PARTIAL_LINK] &&
            cuda_replace_static_runtime(&invocation->line, argument, arguments))
            continue;
        if (argument->option) {
            if (argument->option->steps & STEP_LINK)
                argument_add(argument, arguments);
            continue;
        }
        if (language_is_forced)
            WORDS_ADD(arguments, "-x", "none");
        language_is_forced = !argument->language && argument->forced_language;
        if (!argument->language) {
            argument_add(argument, arguments);
            continue;
        }
        int source_status = add_compiled(invocation, argument, arguments);
        if (status == 0)
            status = source_status;
    }
    return status;
}

// Clang calls an option such as -nostdinc unused once the sources have become objects, and gcc
// ignores a -Wno- option that it does not know.
static void add_leniency(struct words *arguments) {
    words_add(arguments, "-Wno-unused-command-line-argument");
}

static bool links_offloading(const struct command_line *line) {
    for (size_t i = 0; i < line->words.count; i++)
        if (text_equal(line->words.items[i], "-lomptarget") ||
            text_starts_with(path_base(line->words.items[i]), "libomptarget.so"))
            return true;
    return line->given[MEANS_OFFLOADING];
}

int link_program(const struct invocation *invocation) {
    const struct command_line *line = &invocation->line;
    bool takes_runtime = !line->given[MEANS_PARTIAL_LINK];
    if (takes_runtime && line->given[MEANS_STATIC])
        fail("cannot link with -static: the runtime stands in for MPI and malloc through the "
             "dynamic linker; drop -static, and name any static library by its .a file");

    struct words arguments = {0};
    if (takes_runtime)
        backend_add_runtime_flags(&arguments);
    if (takes_runtime && cuda_is_linked(line))
        backend_add_library(&arguments, "lib/libresil-cuda.so");
    if (takes_runtime && links_offloading(line))
        backend_add_library(&arguments, "lib/libresil-offload.so");
    int status = add_user_arguments(invocation, &arguments);
    if (status == 0) {
        if (line->source_count > 0)
            add_leniency(&arguments);
        if (line->given[MEANS_OUTPUT])
            WORDS_ADD(&arguments, "-o", line->given[MEANS_OUTPUT]);
        struct words command = invocation_command(invocation, 0);
        backend_add_header_flags(&command);
        add_arguments(&command, &arguments);
        status = invocation_run(invocation, &command, NULL, NULL);
    }
    if (status == 0 && takes_runtime && !line->given[MEANS_NO_WARNINGS])
        refusals_report(line->given[MEANS_OUTPUT] ? line->given[MEANS_OUTPUT] : "a.out");
    words_free(&arguments);
    return status;
}
