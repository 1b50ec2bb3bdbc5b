// Arrays that a loop overwrites before it reads them are left out of its checkpoints.
// RUN: %instrument %gcc %s %t.gcc -O2 -fopenmp -D_FORTIFY_SOURCE=2
// RUN: FileCheck %s --implicit-check-not 'not saved' < %t.gcc.i
// RUN: %instrument %clang %s %t.clang
// RUN: FileCheck %s --implicit-check-not 'not saved' < %t.clang.i
#include <stdlib.h>
#include <string.h>

enum { N = 256 };

int exchange(int value);
int MPI_Bcast(void *buffer, int count, int type, int root, int communicator);
double total;

void by_calls(int n, const double *from) {
    double set[N], copied[n], moved[N];
    // CHECK: not saved: set[0:2048UL bytes]
    // CHECK: not saved: copied[0:sizeof(copied) bytes]
    // CHECK: not saved: moved[0:(n * 8UL) bytes]
#pragma resil loop
    while (exchange(n)) {
        memset(set, 0, sizeof set);
        memcpy(copied, from, sizeof copied);
        memmove(moved, from, n * sizeof *moved);
        total += set[1] + copied[1] + moved[1];
    }
}

void by_loops(int n, int m) {
    double line[n], plane[n][m], cube[4][N][2];
    int i;
    // CHECK:      not saved: line[0:n]
    // CHECK-NEXT: {line, n > 0 && [[BYTES:.*]] <= sizeof(line) ? [[BYTES]] : 0, 0}
    // CHECK:      not saved: plane[0:n][0:m]
    // CHECK-NEXT: (unsigned long)m * sizeof(plane[0][0]) == sizeof(plane[0])
    // CHECK:      not saved: cube[0:4][0:256][0:2]
#pragma resil loop
    do {
        for (i = 0; i < n; ++i)
            line[i] = total * i;
#pragma omp parallel for
        for (int column = 0; column < m; column++)
            for (int row = 0; row < n; row += 1)
                plane[row][column] = line[row];
        for (int x = 0; x < 4; x++)
            for (int y = 0; y < N; y++)
                for (int z = 0; z < 2; z++) {
                    if (z)
                        total++;
                    cube[x][y][z] = plane[0][0];
                }
        total += cube[1][1][1];
    } while (exchange(n));
}

static double sum_of(const double *values, int count) {
    double sum = 0;
    for (int i = 0; values && i < count; i++)
        sum += *(values + i);
    return sum;
}

int on_the_heap(int n, int m) {
    double *tmp = malloc((n + 2) * sizeof *tmp), *flat = calloc((size_t)n * m, sizeof *flat);
    double(*rows)[m] = malloc(n * sizeof *rows);
    if (!tmp || flat == NULL)
        abort();
    // CHECK: not saved: tmp[0:(n + 2)]
    // CHECK: not saved: flat[0:n * m]
    // CHECK: not saved: rows[0:n][0:m]
#pragma resil loop
    for (int step = 0; step < N; step++) {
        for (int i = 0; i < n + 2; i++)
            tmp[i] = total;
        MPI_Bcast(&tmp[1], n, 0, 0, 0);
        for (int i = 0; i < n; i++)
            for (int j = 0; j < m; j++) {
                rows[i][j] = tmp[i];
                flat[(size_t)i * m + j] = tmp[i];
            }
        total += sum_of(flat, n * m) + sum_of(rows[1], m);
    }
    free(tmp);
    free(flat);
    free(rows);
    return 0;
}

// No way from the head passes the overwrite by and still comes to a read.
int around_jumps(int n) {
    double always[N], sometimes[N];
    for (int round = 0; round < 2; round++) {
        // CHECK: not saved: always[0:256]
        // CHECK: not saved: sometimes[0:2048UL bytes]
#pragma resil loop
        for (int step = 0; step < n; step++) {
            if (exchange(step) == 1)
                continue;
            if (exchange(step) == 2)
                break;
            for (int i = 0; i < N; i++)
                always[i] = i;
            if (always[step] > total)
                goto done;
            if (step % 2) {
                memset(sometimes, 0, sizeof sometimes);
                sometimes[step]++;
            }
        }
    }
done:
    return n;
}

void only_in_set_up(void) {
    double table[N] = {1}, small[4] = {2};
    total = sum_of(table, N) + small[0];
    // CHECK:      not saved: table
    // CHECK-NEXT: {table, sizeof(table), 0}
#pragma resil loop
    while (exchange(0))
        total++;
}
