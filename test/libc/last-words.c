// A replay's output is dropped, unless the replay ends the program. Then the user needs it.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: resilcc -D_GNU_SOURCE %s -o program
//
// DEFINE: %{run} = not resil run -n 2 --every 4 --kill 1@11
// RUN: %{run} --spares 1 --recovery local ./program MPI_Abort 2>&1 | FileCheck %s -DHOW=MPI_Abort
// RUN: %{run} --spares 1 --recovery global ./program exit 2>&1 | FileCheck %s -DHOW=exit
// RUN: %{run} --dir saved --retries 1 ./program abort 2>&1 | FileCheck %s -DHOW=abort
// CHECK: the licence is in use, so I call [[HOW]]
#include "../support/raw_calls.h"
#include "Inputs/ranks.h"

int main(int argc, char **argv) {
    start();
    const char *how = argv[argc - 1];
    // Resil cannot see this call, so the replay really differs.
    if (rank == 1 && !raw_is_first_to_mark(how)) {
        fprintf(stderr, "the licence is in use, so I call %s\n", how);
        if (strcmp(how, "MPI_Abort") == 0)
            MPI_Abort(MPI_COMM_WORLD, 5);
        if (strcmp(how, "exit") == 0)
            exit(5);
        abort();
    }
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        meet();
    MPI_Finalize();
}
