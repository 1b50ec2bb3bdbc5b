// The user's compiler, and the flags that bring Resil's headers and runtime to it.
#ifndef RESIL_WRAPPER_BACKEND_H
#define RESIL_WRAPPER_BACKEND_H

#include "common/words.h"
#include "wrapper/language.h"

#include <stdbool.h>

struct backend {
    struct words command;
    enum driver driver;
};

const char *backend_wrapper_name(enum driver driver);

// mpicc, mpicxx or mpifort, with the environment set so that it calls the compiler that the user
// chose.
struct backend backend_from_mpi(enum driver driver);

// The compiler that a build system named, behind its launchers. resilcc stands for its back end.
struct backend backend_from_command(const struct words *launchers, const char *compiler);

void backend_add_header_flags(struct words *command);

// These must come before any other library, for the runtime interposes MPI and the allocators.
void backend_add_runtime_flags(struct words *command);

// Links a library of the installation, whether or not the program names its symbols.
void backend_add_library(struct words *command, const char *relative);

#endif
