// One member deep in the heap differs from run to run.
#include <mpi.h>
#include <stdlib.h>
#include <sys/random.h>

struct item {
    int arrival;
};

struct queue {
    struct item *items;
};

static struct world {
    struct queue *queue;
    long sum;
} *world;

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    world = calloc(1, sizeof *world);
    world->queue = calloc(1, sizeof *world->queue);
    world->queue->items = calloc(4, sizeof(struct item));
#pragma resil loop
    for (int step = 0; step < 12; step++) {
        if (getrandom(&world->queue->items[1].arrival, sizeof(int), 0) < 0)
            abort();
        world->sum += step;
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
