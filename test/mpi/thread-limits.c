// What threads in MPI cannot do ends the job with its cause.
// RUN: resilcc -pthread %s -o %t
//
// RUN: not timeout 60 resil run -n 2 --spares 1 --retries 0 --every 4 --recovery global --kill 1@6 %t checks 2>&1 | FileCheck %s --check-prefix=CHECKS
// CHECKS: resil: a failure met an MPI call among the threads of rank 0, which ran on without the call's result and ended the job
//
// The same job with files is relaunched.
// RUN: rm -rf %t.dir && timeout 60 resil run -n 2 --spares 1 --every 4 --dir %t.dir --retries 1 --recovery global --kill 1@6 %t checks | FileCheck %s --check-prefix=FILES
// FILES-COUNT-2: result
//
// RUN: not timeout 60 resil run -n 2 --spares 1 --retries 0 --every 4 --recovery global --kill 1@6 --repair-limit 2s %t polls 2>&1 | FileCheck %s --check-prefix=POLLS
// POLLS: resil: {{.*}}--repair-limit
#include "Inputs/digest.h"

#include <pthread.h>
#include <string.h>

static void *exchange(void *manner) {
    int peer = 1 - own_rank(), got = 0, has_come = 0;
    MPI_Send(&(int){7}, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
    while (strcmp(manner, "polls") == 0 && !has_come)
        MPI_Iprobe(peer, 0, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
    MPI_Recv(&got, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (got != 7)
        MPI_Abort(MPI_COMM_WORLD, 5);
    return NULL;
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        pthread_t thread;
        pthread_create(&thread, NULL, exchange, argv[1]);
        pthread_join(thread, NULL);
    }
    print_digest(own_rank());
    return MPI_Finalize();
}
