// A wave packet by distributed transforms, on FFTW's own pool of threads.
#include "steps.h"

#include <complex.h>
#include <fftw3-mpi.h>

enum { SIDE = 192 };

int main(int argc, char **argv) {
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    fftw_init_threads();
    fftw_mpi_init();
    fftw_plan_with_nthreads(2);
    ptrdiff_t rows, first_row;
    fftw_complex *wave =
        fftw_alloc_complex(fftw_mpi_local_size_2d(SIDE, SIDE, MPI_COMM_WORLD, &rows, &first_row));
    fftw_plan plans[2];
    for (int i = 0; i < 2; i++)
        plans[i] =
            fftw_mpi_plan_dft_2d(SIDE, SIDE, wave, wave, MPI_COMM_WORLD, 2 * i - 1, FFTW_ESTIMATE);
    for (ptrdiff_t i = 0; i < rows * SIDE; i++)
        wave[i] = 1.0 / (1 + (first_row * SIDE + i) % 29);
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        for (int half = 0; half < 8; half++) {
            fftw_execute(plans[half % 2]);
            for (ptrdiff_t i = 0; i < rows * SIDE; i++)
                wave[i] *= (i % 3 ? 0.6 + 0.8 * I : 0.8 - 0.6 * I) / SIDE;
        }
    print_result(wave, rows * SIDE * sizeof *wave);
    fftw_destroy_plan(plans[0]);
    fftw_destroy_plan(plans[1]);
    fftw_mpi_cleanup();
    fftw_cleanup_threads();
    return MPI_Finalize();
}
