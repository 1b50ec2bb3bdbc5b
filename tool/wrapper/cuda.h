// Building with nvcc, which calls the wrapper as its host compiler.
#ifndef RESIL_WRAPPER_CUDA_H
#define RESIL_WRAPPER_CUDA_H

#include "wrapper/command_line.h"

// Whether the command names a source file of CUDA.
bool cuda_has_source(const struct words *arguments);
// Gives the whole command to nvcc, and returns its status.
int cuda_pass_to_nvcc(const struct words *arguments);

// Whether the command links CUDA's runtime.
bool cuda_is_linked(const struct command_line *line);
// If the argument names the static runtime, adds the shared one in its place and returns true.
bool cuda_replace_static_runtime(const struct command_line *line, const struct argument *argument,
                                 struct words *command);

#endif
