// The MPIs that this installation has a runtime for, and which of them is in use. One runtime
// serves the Open MPI that it was built with, and one serves every MPI with MPICH's binary
// interface.
#ifndef RESIL_TOOL_MPIS_H
#define RESIL_TOOL_MPIS_H

#include <stdbool.h>

struct mpi {
    const char *name;
    const char *mpicc, *mpicxx, *mpirun;
    const char *why_no_ulfm;       // NULL if it has it
    const char *runtime_directory; // in the installation
    bool is_mpich;
};

// That of the family of `mpicc`, or of RESIL_MPICC, unless mpi_choose_for has found another.
const struct mpi *mpi_in_use(void);

const char *mpi_find_fortran_wrapper(void);

// Before those: takes the MPI that a word of the command is linked with, if one is.
void mpi_choose_for(char *const *command);

#endif
