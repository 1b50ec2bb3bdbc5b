#include "wrapper/backend.h"

#include "common/cleanup.h"
#include "common/fail.h"
#include "common/mpis.h"
#include "common/paths.h"
#include "common/process.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct mpi_wrapper {
    const char *own_name;
    const char *variable;
    const char *compiler_variable;
    const char *open_mpi_variable;
    const char *mpich_variable;
    const char *system_compiler;
};

static const struct mpi_wrapper wrappers[] = {
    [DRIVER_C] = {"resilcc", "RESIL_MPICC", "RESIL_CC", "OMPI_CC", "MPICH_CC", "cc"},
    [DRIVER_CXX] = {"resilcxx", "RESIL_MPICXX", "RESIL_CXX", "OMPI_CXX", "MPICH_CXX", "c++"},
    [DRIVER_FORTRAN] = {"resilfc", "RESIL_MPIFC", "RESIL_FC", "OMPI_FC", "MPICH_FC", "gfortran"}};

const char *backend_wrapper_name(enum driver driver) {
    return wrappers[driver].own_name;
}

// Set for every command that the wrapper runs, to catch a compiler that leads back to it.
static const char nesting_variable[] = "RESIL_IN_WRAPPER";

static bool command_exists(const char *command) {
    struct words words = {0};
    words_split(&words, command);
    bool exists = words.count > 0 && path_names_program(words.items[0]);
    words_free(&words);
    return exists;
}

// conda-forge's mpicc names a compiler that its package does not install.
static bool own_compiler_is_missing(const struct words *mpi_wrapper) {
    struct words question = {0};
    words_extend(&question, mpi_wrapper);
    words_add(&question, "-show");
    int status;
    char *answer = process_capture(&question, false, &status);
    bool missing = status == 0 && !command_exists(answer);
    free(answer);
    return missing;
}

// Open MPI splits its variable at spaces, so a compiler whose path has one is reached by a link.
static char *without_spaces(const char *compiler) {
    if (!strchr(compiler, ' ') || !path_names_program(compiler))
        return text_format("%s", compiler);
    char *target = path_absolute(compiler);
    char *link = cleanup_scratch_path(path_base(compiler));
    if (strchr(link, ' ') || symlink(target, link) != 0)
        fail("mpicc cannot call '%s', whose path has a space; put its directory on PATH", compiler);
    free(target);
    return link;
}

static void choose_compiler(const struct mpi_wrapper *wrapper, const struct words *command) {
    const char *chosen = text_from_environment(wrapper->compiler_variable);
    const char *own_variable =
        mpi_in_use()->is_mpich ? wrapper->mpich_variable : wrapper->open_mpi_variable;
    if (chosen) {
        char *compiler = without_spaces(chosen);
        if (!command_exists(compiler))
            fail("%s is '%s', which is not a program; set it to a compiler",
                 wrapper->compiler_variable, chosen);
        setenv(wrapper->open_mpi_variable, compiler, 1);
        setenv(wrapper->mpich_variable, compiler, 1);
        free(compiler);
    } else if (!text_from_environment(own_variable) && own_compiler_is_missing(command)) {
        setenv(own_variable, wrapper->system_compiler, 1);
    }
}

struct backend backend_from_mpi(enum driver driver) {
    const struct mpi_wrapper *wrapper = &wrappers[driver];
    if (getenv(nesting_variable))
        fail("the compiler behind the wrapper is the wrapper itself; %s, %s and %s must name the "
             "real ones",
             wrapper->variable, wrapper->compiler_variable, wrapper->open_mpi_variable);
    setenv(nesting_variable, "1", 1);

    struct backend backend = {.driver = driver};
    const char *chosen = text_from_environment(wrapper->variable);
    if (!chosen)
        chosen = driver == DRIVER_FORTRAN ? mpi_find_fortran_wrapper()
                 : driver == DRIVER_CXX   ? mpi_in_use()->mpicxx
                                          : mpi_in_use()->mpicc;
    words_add_command(&backend.command, chosen);
    if (!path_names_program(backend.command.items[0]))
        fail("cannot find MPI's compiler wrapper '%s'; set %s to it", chosen, wrapper->variable);
    choose_compiler(wrapper, &backend.command);
    return backend;
}

struct backend backend_from_command(const struct words *launchers, const char *compiler) {
    const char *name = path_base(compiler);
    enum driver driver = strstr(name, "++") || strstr(name, "cxx") || strstr(name, "CC")
                             ? DRIVER_CXX
                         : strstr(name, "fort") || strstr(name, "mpif") ||
                                 text_equal(name, "resilfc") || text_equal(name, "f95")
                             ? DRIVER_FORTRAN
                             : DRIVER_C;
    if (text_equal(name, backend_wrapper_name(driver)))
        return backend_from_mpi(driver);
    if (!path_names_program(compiler))
        fail("cannot find the compiler '%s'; install it or put it on PATH", compiler);
    struct backend backend = {.driver = driver};
    words_extend(&backend.command, launchers);
    words_add(&backend.command, compiler);
    return backend;
}

void backend_add_header_flags(struct words *command) {
    char *headers = path_in_installation("include");
    char *flag = text_format("-I%s", headers);
    WORDS_ADD(command, "-D_RESIL", flag);
    free(flag);
    free(headers);
}

// -Xlinker, since -Wl would split a path at its commas.
void backend_add_library(struct words *command, const char *relative) {
    char *path = path_in_installation(relative);
    WORDS_ADD(command, "-Wl,--push-state,--no-as-needed", "-Xlinker", path, "-Wl,--pop-state");
    free(path);
}

void backend_add_runtime_flags(struct words *command) {
    char *directory = path_in_installation("lib");
    char *runtime = text_format("%s/libresil.so", mpi_in_use()->runtime_directory);
    backend_add_library(command, runtime);
    // The program must name its MPI, whatever it calls itself: `resil run` goes by that, and the
    // runtime for MPICH names none.
    words_add(command, "-Wl,-u,PMPI_Init");
    if (!text_equal(mpi_in_use()->runtime_directory, "lib")) {
        WORDS_ADD(command, "-Xlinker", "-rpath", "-Xlinker");
        words_adopt(command, path_in_installation(mpi_in_use()->runtime_directory));
    }
    WORDS_ADD(command, "-Xlinker", "-rpath", "-Xlinker", directory);
    // The runtime must find OpenMP's locks even in a stripped program, so as not to save them.
    words_add(command, "-Wl,--export-dynamic-symbol=.gomp_critical_user_*");
    free(runtime);
    free(directory);
}
