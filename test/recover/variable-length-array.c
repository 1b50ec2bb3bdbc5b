// Variable-length arrays before the loop, in its body and as parameters.
// RUN: survive %t %s
#include "../support/coupling.h"

static double fold(int n, double matrix[n][n]) {
    return couple(matrix[n - 1][0] + matrix[0][n - 1]);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int n = 4 + own_rank();
    double matrix[n][n], *rows[n];
    for (int i = 0; i < n * n; i++)
        (rows[i / n] = matrix[i / n])[i % n] = i;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        double scratch[step + 1];
        scratch[step] = fold(n, matrix);
        rows[step % n][(step + 1) % n] += couple(scratch[step]);
        rows[step % n] = matrix[(step * 3) % n];
    }
    return finish(matrix[n - 1][0] + rows[1][2] + matrix[0][1]);
}
