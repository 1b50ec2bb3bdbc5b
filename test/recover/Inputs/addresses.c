#include <mpi.h>
#include <stdio.h>

static int global;

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
#pragma resil loop
    for (int i = 0; i < 1; i++)
        printf("%p %p %p\n", (void *)&global, (void *)&argc, (void *)stdout);
    return MPI_Finalize();
}
