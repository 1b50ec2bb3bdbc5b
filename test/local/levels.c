// What is chosen with no flag, and what stands in the way of local recovery.
// RUN: pair gcc %s %t
// DEFINE: %{run} = same-result --recovery "" -n 2
//
// RUN: %{run} --expect local --every 100 --kill 1@190 %t.plain %t sleeps
// RUN: FileCheck %s --check-prefix=CHEAP < %t.events
// CHEAP: "event":"level"{{.*}}"level":"local","why":"the cost of logging has yet to be measured"
// CHEAP: "event":"level"{{.*}}"level":"local","why":"logging takes {{[0-2]\.[0-9]}}% of the time
//
// RUN: %{run} --expect global --every 100 --kill 1@190 %t.plain %t sends
// RUN: FileCheck %s --check-prefix=COSTLY --implicit-check-not fallback < %t.events
// COSTLY: "event":"level"{{.*}}"level":"global","why":"logging takes {{.*}}, and may take 3%"
//
// RUN: %{run} --recovery local --expect global %t.plain %t window
// RUN: grep 'resil: recovery is global, not local: one-sided communication is not logged' %t.err
//
// RUN: pair gcc %s %t.callback -DCALLBACK && %{run} --expect global %t.callback.plain %t.callback none
// RUN: grep '"level":"global","why":"the program has callbacks' %t.callback.events
//
// These cost only the interval in which they come.
// RUN: for way in operation:MPI_Allreduce cancel:MPI_Cancel grid:MPI_Cart_create; do \
// RUN:   %{run} --expect global --kill 1@10 %t.plain %t ${way%%:*} && \
// RUN:   grep "fallback.*rank 0 called ${way#*:}" %t.events && \
// RUN:   %{run} --expect local --kill 1@15 %t.plain %t ${way%%:*} || exit 1; done
#include "Inputs/counted.h"

#include <string.h>
#include <time.h>

enum { LARGE = 1 << 20 };

static double out[LARGE], in[LARGE];

static void add(void *from, void *to, int *count, MPI_Datatype *type) {
    (void)count, (void)type;
    *(double *)to += *(double *)from;
}

__attribute__((unused)) static void do_nothing(void) {}

static void once(const char *way, double *x) {
    MPI_Comm world = MPI_COMM_WORLD, grid;
    MPI_Op op;
    MPI_Request request;
    if (strcmp(way, "operation") == 0) {
        MPI_Op_create(add, 1, &op);
        MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_DOUBLE, op, world);
    } else if (strcmp(way, "cancel") == 0) {
        MPI_Irecv(in, 1, MPI_DOUBLE, 0, 99, world, &request);
        MPI_Cancel(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (strcmp(way, "grid") == 0) {
        MPI_Cart_create(world, 1, (int[]){2}, (int[]){0}, 0, &grid);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    const char *way = argv[1];
    int sends = strcmp(way, "sends") == 0, sleeps = strcmp(way, "sleeps") == 0;
    double x = own_rank();
    MPI_Win window = MPI_WIN_NULL;
    if (strcmp(way, "window") == 0)
        MPI_Win_create(in, 8, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
#ifdef CALLBACK
#pragma resil loop on_survivor(do_nothing) skip(out, in)
#else
#pragma resil loop skip(out, in)
#endif
    for (int step = 0; step < (sends || sleeps ? 200 : STEPS); step++) {
        if (sends || sleeps)
            nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
        if (sends)
            MPI_Sendrecv(out, LARGE, MPI_DOUBLE, 1 - own_rank(), 1, in, LARGE, MPI_DOUBLE,
                         1 - own_rank(), 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (step == 8)
            once(way, &x);
        x = couple(x);
    }
    if (window != MPI_WIN_NULL)
        MPI_Win_free(&window);
    return finish(x);
}
