#include "common/mpis.h"

#include "common/fail.h"
#include "common/imports.h"
#include "common/paths.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

enum family { FAMILY_UNKNOWN, FAMILY_OPEN_MPI, FAMILY_MPICH };

static const struct mpi installed[] = {
#include "mpis.inc"
};

static enum family family_of_program;

// Open MPI's wrappers are links to one program, and those of the others are MPICH's script.
static enum family family_of_wrapper(const char *path) {
    if (text_equal(path_base(path), "opal_wrapper"))
        return FAMILY_OPEN_MPI;
    char *script = text_read_file(path, NULL);
    bool is_mpich = script && text_starts_with(script, "#!") &&
                    (strstr(script, "MPICH_C") || strstr(script, "MPICH_F"));
    free(script);
    return is_mpich ? FAMILY_MPICH : FAMILY_UNKNOWN;
}

// Debian's have a suffix, as in mpicc.mpich. Returns `otherwise` if there is no such program.
static const char *find_beside(const char *wrapper, const char *name, const char *otherwise) {
    int directory_length = (int)(path_base(wrapper) - wrapper);
    char *path = text_format("%.*s%s%s", directory_length, wrapper, name, path_suffix(wrapper));
    if (path_names_program(path))
        return path;
    free(path);
    return otherwise;
}

static const struct mpi *find_installed(enum family family) {
    for (size_t i = 0; family && i < sizeof installed / sizeof *installed; i++)
        if (installed[i].is_mpich == (family == FAMILY_MPICH))
            return &installed[i];
    return NULL;
}

static _Noreturn void refuse_family(const char *user, enum family family) {
    fail("%s belongs to %s, and this Resil was built only for %s; build it again with "
         "-DRESIL_OTHER_MPICC set to that MPI's mpicc",
         user, family == FAMILY_MPICH ? "the family of MPICH" : "Open MPI", installed->name);
}

static struct mpi choose(void) {
    const char *named = text_from_environment("RESIL_MPICC");
    named = named ? named : text_from_environment("RESIL_MPICXX");
    named = named ? named : text_from_environment("RESIL_MPIFC");
    char *found = path_find_program(named ? named : "mpicc");
    char *wrapper = found ? realpath(found, NULL) : NULL;
    enum family family = wrapper ? family_of_wrapper(wrapper) : FAMILY_UNKNOWN;
    const struct mpi *known = find_installed(family_of_program ? family_of_program : family);
    if (!known && named && family)
        refuse_family(named, family);
    struct mpi mpi = known ? *known : *installed;
    if (mpi.is_mpich && family == FAMILY_MPICH && !path_same_file(wrapper, mpi.mpicc)) {
        mpi.mpicc = find_beside(wrapper, "mpicc", mpi.mpicc);
        mpi.mpicxx = find_beside(wrapper, "mpicxx", mpi.mpicxx);
        mpi.mpirun = find_beside(wrapper, "mpiexec", mpi.mpirun);
    }
    free(wrapper);
    free(found);
    return mpi;
}

const struct mpi *mpi_in_use(void) {
    static struct mpi chosen;
    if (!chosen.name)
        chosen = choose();
    return &chosen;
}

const char *mpi_find_fortran_wrapper(void) {
    const char *mpicc = mpi_in_use()->mpicc;
    return find_beside(mpicc, "mpifort", find_beside(mpicc, "mpif90", "mpifort"));
}

// MVAPICH may have no number of its own.
static enum family family_of_library(const char *name) {
    if (!text_starts_with(name, "libmpi"))
        return FAMILY_UNKNOWN;
    if (text_equal(path_suffix(name), ".40"))
        return FAMILY_OPEN_MPI;
    bool is_mpich = text_equal(path_suffix(name), ".12") || text_equal(name, "libmpi.so.0");
    return is_mpich ? FAMILY_MPICH : FAMILY_UNKNOWN;
}

// The program may follow a wrapper such as `env` or `numactl`.
void mpi_choose_for(char *const *command) {
    for (; *command && !family_of_program; command++) {
        char *path = path_find_launched(*command);
        struct words libraries = path ? imports_read_libraries(path) : (struct words){0};
        for (size_t i = 0; i < libraries.count && !family_of_program; i++)
            family_of_program = family_of_library(libraries.items[i]);
        words_free(&libraries);
        free(path);
    }
}
