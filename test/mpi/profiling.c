// A profiler in the program, and another in a library, see the program's calls and no others.
// RUN: mkdir -p %t && mpicc -shared -fPIC %S/Inputs/profiler.c -o %t/libprofiler.so
// RUN: all-levels --flags "-L%t -Wl,-rpath,%t -lprofiler" %t %s
#include "../support/coupling.h"

int profiler_waits(void);

static int reductions;

int MPI_Allreduce(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
    reductions++;
    return PMPI_Allreduce(out, in, count, type, op, comm);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 1;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        // Resil's MPI_Sendrecv has an MPI_Wait in it.
        value = couple(value);
        MPI_Request request;
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    int size;
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("rank %d of %d: %a, %d reductions, %d waits\n", own_rank(), size, value, reductions,
           profiler_waits());
    return MPI_Finalize();
}
