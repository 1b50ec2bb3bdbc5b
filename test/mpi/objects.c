// What the standard promises of freed receives, graphs without weights, and windows.
// RUN: all-levels --may-fall-back %t %s
#include "../support/world.h"

#include <stdio.h>

static unsigned long hash = 1;

static void mix(unsigned long value) {
    hash = hash * 1000003 + value;
}

// The receive is freed one iteration before its message is sent. The second message shows that the
// first has arrived.
static void receive_unseen(int step, int peer) {
    static int box;
    int nothing;
    MPI_Request request;
    if (step) {
        MPI_Ssend(&step, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
        MPI_Sendrecv(&step, 1, MPI_INT, peer, 1, &nothing, 1, MPI_INT, peer, 1, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        mix(box);
    }
    if (step == 19)
        return;
    MPI_Irecv(&box, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
}

static void ask_for_weights(MPI_Comm graph) {
    MPI_Comm copy;
    int sources, destinations, is_weighted;
    MPI_Comm_dup(graph, &copy);
    MPI_Dist_graph_neighbors_count(copy, &sources, &destinations, &is_weighted);
    mix(is_weighted);
    MPI_Comm_free(&copy);
}

static void use_larger_buffers(MPI_Win window, const int *memory, int step, int peer) {
    int data[2] = {step, step + peer}, first[3] = {-1, -1, -1}, second = -1;
    MPI_Win_fence(0, window);
    MPI_Put(data, 2, MPI_INT, peer, 0, 3, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Get(first, 3, MPI_INT, peer, 0, 1, MPI_INT, window);
    MPI_Get(&second, 1, MPI_INT, peer, 1, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    mix(memory[0] + 100UL * memory[1] + 10000UL * (first[0] + 2 * second));
}

static void describe(MPI_Win window, int key) {
    char name[MPI_MAX_OBJECT_NAME];
    int length, found, *value;
    MPI_Win_get_name(MPI_Win_f2c(MPI_Win_c2f(window)), name, &length);
    MPI_Win_get_attr(window, key, (void *)&value, &found);
    mix(length + 100UL * (found ? *value : 0));
    mix(MPI_Put(&length, 1, MPI_INT, 9, 0, 1, MPI_INT, window) != MPI_SUCCESS);
}

static int forget(MPI_Win window, int key, void *value, void *context) {
    (void)window, (void)key, (void)context;
    mix(*(int *)value);
    return MPI_SUCCESS;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int peer = 1 - own_rank(), key, *memory;
    static int attribute = 7;
    MPI_Comm graph;
    // gcc would take the constant for an empty array.
    const int *volatile unweighted = MPI_UNWEIGHTED;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &peer, unweighted, 1, &peer, unweighted,
                                   MPI_INFO_NULL, 0, &graph);
    MPI_Win window;
    MPI_Win_allocate(4 * sizeof *memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD,
                     (void *)&memory, &window);
    MPI_Win_set_name(window, "table");
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, forget, &key, NULL);
    MPI_Win_set_attr(window, key, &attribute);
#pragma resil loop
    for (int step = 0; step < 20; step++) {
        receive_unseen(step, peer);
        ask_for_weights(graph);
        use_larger_buffers(window, memory, step, peer);
        describe(window, key);
    }
    MPI_Win_free(&window);
    printf("rank %d %lx\n", own_rank(), hash);
    return MPI_Finalize();
}
