// Pages that the kernel has seen no write to are not read. Each way of writing one must still show.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: resilcc -O2 -pthread %s -o app && mpicc -O2 -pthread %s -o plain
// RUN: env RESIL_CHECK_UNCHANGED=1 same-result -n 2 --every 1 --kill 1@9 --kill 0@14 plain app
// RUN: %if written-pages %{ grep '"iteration":8,.*"unread":4[0-9]\{7\},' app.events %}
//
// A replacement goes on before it has the copy that it holds, and must have it for the next death.
// RUN: env RESIL_TRANSFER=wait same-result -n 2 --every 8 --kill 1@9 --kill 0@14 plain app
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PART = 1 << 20, PARTS = 48, STEPS = 16 };

static void *fill(void *part) {
    memset(part, 7, PART / 3);
    return NULL;
}

static void write_by_kernel(char *part, int step) {
    int ends[2];
    if (pipe(ends) || write(ends[1], &step, sizeof step) < 0 || read(ends[0], part + 5000, 4) < 0)
        abort();
    close(ends[0]);
    close(ends[1]);
}

static char *part_of(char *state, int number) {
    return state + ((size_t)number * PART);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char *state = malloc((size_t)PARTS * PART);
    for (size_t i = 0; i < (size_t)PARTS * PART; i++)
        state[i] = (char)((i % 251) + (size_t)rank + 1);
#pragma resil loop every(1)
    for (int step = 0; step < STEPS; step++) {
        char *part = part_of(state, (3 * step) + 1);
        pthread_t thread;
        if (step % 4 == 0)
            part[12345] ^= 1;
        else if (step % 4 == 1)
            write_by_kernel(part, step);
        else if (step % 4 == 2)
            MPI_Sendrecv(state, PART, MPI_BYTE, !rank, 0, part, PART, MPI_BYTE, !rank, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else if (pthread_create(&thread, NULL, fill, part) || pthread_join(thread, NULL))
            abort();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < (size_t)PARTS * PART; i++)
        hash = (hash * 31) + (unsigned char)state[i];
    printf("result %d %llx\n", rank, (unsigned long long)hash);
    free(state);
    MPI_Finalize();
    return 0;
}
