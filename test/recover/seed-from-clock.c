// The clock, the process id and entropy decide the sizes of set-up's messages and arrays, some of
// them before MPI_Init. A replay with other values would depart from its log.
// RUN: survive %t %s
#include "../support/coupling.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    MPI_Init(&argc, &argv);
    unsigned noise = 0;
    FILE *entropy = fopen("/dev/urandom", "rb");
    if (fread(&noise, sizeof noise, 1, entropy) != 1)
        abort();
    fclose(entropy);
    srand(noise ^ (unsigned)(now.tv_nsec + getpid() + time(NULL)) ^ (unsigned)(MPI_Wtime() * 1e9));
    int count = 10 + rand() % 5000, next = (own_rank() + 1) % rank_count(), received;
    double own[count], other[5010];
    for (int i = 0; i < count; i++)
        own[i] = 1;
    MPI_Status status;
    MPI_Sendrecv(own, count, MPI_DOUBLE, next, 0, other, 5010, MPI_DOUBLE, MPI_ANY_SOURCE, 0,
                 MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_DOUBLE, &received);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        double value = couple(own[count - 1] + other[received - 1]);
        for (int i = 0; i < count; i++)
            own[i] = value;
    }
    return finish(own[0] + (sizeof own == count * sizeof(double)));
}
