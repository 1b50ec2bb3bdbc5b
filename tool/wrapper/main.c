// resilcc, resilcxx and resilfc, which stand in for mpicc, mpicxx and mpifort.
#include "wrapper/cuda.h"
#include "wrapper/driver.h"

int main(int argc, char **argv) {
    struct words arguments = {0};
    for (int i = 1; i < argc; i++)
        words_add(&arguments, argv[i]);
    int status = cuda_has_source(&arguments)
                     ? cuda_pass_to_nvcc(&arguments)
                     : driver_run(backend_from_mpi(RESIL_DRIVER), &arguments);
    words_free(&arguments);
    return status;
}
