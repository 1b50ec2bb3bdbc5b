// A block that is allocated and freed in each step: 4 GB in all, of which little may stay.
// RUN: survive --every 500 --kill 1@2200 %t %s
#include "../support/coupling.h"

#include <stdlib.h>
#include <sys/resource.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < 4000; step++) {
        size_t count = 128 * 1024 + step;
        volatile double *temporary = malloc(count * sizeof *temporary);
        for (size_t i = 0; i < count; i += 512)
            temporary[i] = value + 1;
        value = step % 100 ? temporary[512] : couple(value);
        free((void *)temporary);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("result under 100 MB: %d\n", usage.ru_maxrss < 100 * 1024);
    return finish(value);
}
