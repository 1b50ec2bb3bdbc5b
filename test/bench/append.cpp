// Appends a line to a file in each iteration, in one of the usual ways.
//
//   append fopen|fflush|open|ofstream STEPS CELLS
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <fstream>
#include <mpi.h>
#include <string>
#include <unistd.h>
#include <vector>

static void append(const std::string &way, const char *path, FILE *held, int step, double value) {
    if (way == "fopen") {
        FILE *file = fopen(path, "a");
        fprintf(file, "%d %g\n", step, value);
        fclose(file);
    } else if (way == "fflush") {
        fprintf(held, "%d %g\n", step, value);
        fflush(held);
    } else if (way == "open") {
        char line[64];
        int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);
        if (write(file, line, snprintf(line, sizeof line, "%d %g\n", step, value)) < 0)
            abort();
        close(file);
    } else {
        std::ofstream(path, std::ios::app) << step << ' ' << value << '\n';
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = 0, steps = atoi(argv[2]);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::string way = argv[1], path = "lines." + std::to_string(rank);
    std::vector<double> cells(atoi(argv[3]), 1);
    FILE *held = way == "fflush" ? fopen(path.c_str(), "w") : nullptr;
    double start = 0, end = 0;

#pragma resil loop
    for (int step = 0; step < steps; step++) {
        // The checkpoint and the audit of the first iterations are left out.
        if (step == steps / 10)
            start = MPI_Wtime();
        double part = step;
        for (double &cell : cells)
            part += cell = 0.5 * cell + 1;
        double sum = part;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        append(way, path.c_str(), held, step, sum);
        if (step == steps - 1)
            end = MPI_Wtime();
    }
    if (rank == 0)
        printf("seconds in the loop %.6f\n", end - start);
    if (held)
        fclose(held);
    MPI_Finalize();
}
