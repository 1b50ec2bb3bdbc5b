#include "wrapper/cuda.h"

#include "common/fail.h"
#include "common/paths.h"
#include "common/process.h"
#include "common/text.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

// nvcc itself passes such a file to the preprocessor, as C++.
bool cuda_has_source(const struct words *arguments) {
    bool has_source = false;
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->items[i], *before = i ? arguments->items[i - 1] : "";
        if (text_equal(before, "-x"))
            return text_equal(word, "cu");
        has_source |=
            *word != '-' && text_equal(path_suffix(word), ".cu") && !text_equal(before, "-o");
    }
    return has_source;
}

int cuda_pass_to_nvcc(const struct words *arguments) {
    const char *chosen = text_from_environment("RESIL_NVCC"), *nvcc = chosen ? chosen : "nvcc";
    if (!path_names_program(nvcc))
        fail("cannot find '%s' to compile CUDA with; put nvcc on PATH, or set RESIL_NVCC to it",
             nvcc);
    char *wrapper = path_in_installation("bin/resilcxx");
    struct words command = {0};
    WORDS_ADD(&command, nvcc, "-ccbin", wrapper, "-forward-unknown-to-host-compiler");
    words_extend(&command, arguments);
    int status = process_run(&command, (struct redirection){0});
    words_free(&command);
    free(wrapper);
    return status;
}

static const char *value_of(const struct argument *argument, const char *option) {
    if (!argument->option || !text_equal(argument->option->spelling, option))
        return NULL;
    return argument->word_count == 2 ? argument->words[1] : argument->words[0] + strlen(option);
}

static bool names_library(const struct argument *argument, const char *name, const char *file) {
    const char *library = value_of(argument, "-l");
    if (library)
        return text_equal(library, name) ||
               (*library == ':' && text_starts_with(library + 1, file));
    return !argument->option && text_starts_with(path_base(argument->words[0]), file);
}

static bool names_static_runtime(const struct argument *argument) {
    return names_library(argument, "cudart_static", "libcudart_static.a");
}

bool cuda_is_linked(const struct command_line *line) {
    for (size_t i = 0; i < line->argument_count; i++)
        if (names_static_runtime(&line->arguments[i]) ||
            names_library(&line->arguments[i], "cudart", "libcudart.so"))
            return true;
    return false;
}

// Some packages have only the name with a version.
static bool add_shared_runtime_in(const char *directory, struct words *command) {
    char *absolute = path_absolute(directory), *pattern = text_format("%s/libcudart.so*", absolute);
    glob_t found;
    bool is_there = glob(pattern, 0, NULL, &found) == 0;
    if (is_there)
        WORDS_ADD(command, "-Wl,--push-state,--no-as-needed,-Bdynamic", "-Xlinker",
                  found.gl_pathv[0], "-Wl,--pop-state", "-Xlinker", "-rpath", "-Xlinker", absolute);
    globfree(&found);
    free(pattern);
    free(absolute);
    return is_there;
}

// Resil can stand in only for the functions of a shared library.
bool cuda_replace_static_runtime(const struct command_line *line, const struct argument *argument,
                                 struct words *command) {
    if (!names_static_runtime(argument))
        return false;
    const char *path = argument->option ? "" : argument->words[0];
    char *own_directory = text_format("%.*s.", (int)(path_base(path) - path), path);
    bool is_found = !argument->option && add_shared_runtime_in(own_directory, command);
    free(own_directory);
    for (size_t i = 0; !is_found && i < line->argument_count; i++) {
        const char *directory = value_of(&line->arguments[i], "-L");
        is_found = directory && add_shared_runtime_in(directory, command);
    }
    if (!is_found)
        WORDS_ADD(command, "-Wl,--push-state,--no-as-needed,-Bdynamic", "-lcudart",
                  "-Wl,--pop-state");
    return true;
}
