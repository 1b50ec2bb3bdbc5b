// Whatever ends a job, it ends soon, with its status and one message.
// RUN: resilcc %s -o %t
// DEFINE: %{check} = 2>&1 | grep -v -e 'first checkpoint:' -e 'nothing protects' -e 'is due about' | FileCheck %s --implicit-check-not=resil: --implicit-check-not=0x1
// DEFINE: %{run} = timeout 30 resil run -n 3 --every 4 --retries 0
//
// RUN: (%{run} --kill 1@10 %t || echo status $?) %{check} --check-prefix=NO-SPARE
// NO-SPARE: resil: rank 1 died near iteration {{9|10}} and no spare is left; run with --spares 1
// NO-SPARE: status 1
//
// RUN: (%{run} --spares 1 --kill 1@5 --kill 0@10 %t || echo status $?) %{check} --check-prefix=SPENT
// SPENT: resil: rank 1 died; a spare has taken over
// SPENT: resil: rank 0 died near iteration {{9|10}} and no spare is left; run with --spares 2
// SPENT: status 1
//
// RUN: (%{run} --spares 2 %t pair || echo status $?) %{check} --check-prefix=BOTH
// BOTH: resil: rank 1 died, and every copy of its state was lost with it
// BOTH: status 1
//
// By default, a job that its spares cannot repair is relaunched from the checkpoint that it wrote
// after its last recovery. The second death waits until that is on disk.
// RUN: mpicc %s -o %t.plain && mpirun -n 3 %t.plain | sort > %t.wanted
// RUN: rm -f %t.events %t.filed
// RUN: timeout 60 sh -c 'until grep -qs "event.:.file.*iteration.:[1-9]" %t.events; do sleep 0.05; done; touch %t.filed' & \
// RUN:   timeout 60 resil run -n 3 --every 4 --spares 1 --kill 1@5 --kill 0@10 --events %t.events %t await %t.filed | sort | diff %t.wanted - && wait $!
// RUN: grep '"event":"kill"' %t.events | count 2
// RUN: grep '"event":"resume".*"iteration":[1-9]}' %t.events | count 3

// RUN: (%{run} --spares 1 %t abort || echo status $?) %{check} --check-prefix=ABORT
// ABORT: resil: rank 2 called MPI_Abort with code 7
// ABORT: status 7
//
// RUN: (timeout 30 mpirun --with-ft ulfm -n 4 -x RESIL_SPARES=1 %t abort || echo status $?) %{check} --check-prefix=ABORT
//
// RUN: (%{run} --spares 1 %t exit || echo status $?) %{check} --check-prefix=EXIT
// EXIT: resil: rank 2 exited with status 3 before MPI_Finalize
// EXIT: status 3
//
// RUN: (%{run} --spares 1 --repair-limit 1s %t early || echo status $?) %{check} --check-prefix=EARLY
// EARLY: resil: MPI_Init has not returned after 1 s
// EARLY: status 1
//
// RUN: (%{run} %t port || echo status $?) %{check} --check-prefix=PORT
// PORT: resil: MPI_Open_port is not protected
// PORT: status 1
//
// RUN: (%{run} %t collective || echo status $?) %{check} --check-prefix=COLLECTIVE
// COLLECTIVE: resil: {{.*}}endings.c:{{[0-9]+}}: some ranks have started a collective before the head
// COLLECTIVE: status 1
//
// RUN: (%{run} --spares 1 --kill 1@10 %t diverge || echo status $?) %{check} --check-prefix=DIVERGE
// DIVERGE: resil: rank 1 cannot be restored: when its set-up ran again it came to a call of MPI_Send
// DIVERGE: status 1
//
// RUN: (RESIL_EVERY=soon mpirun -n 3 %t || echo failed) %{check} --check-prefix=VARIABLE
// VARIABLE: resil: {{.*}}RESIL_EVERY
// VARIABLE: failed
//
// RUN: (RESIL_SPARES=1 mpirun -n 3 %t || echo failed) %{check} --check-prefix=NO-ULFM
// NO-ULFM: resil: spares need MPI's fault tolerance
// NO-ULFM: failed
#include "../support/coupling.h"
#include "../support/launcher.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "early") == 0 && own_process() == 1)
        raise(SIGKILL);
    MPI_Init(&argc, &argv);
    double value = 0;
    MPI_Comm twin;
    MPI_Comm_dup(MPI_COMM_WORLD, &twin);
    MPI_Request request;
    if (strcmp(mode, "port") == 0)
        MPI_Open_port(MPI_INFO_NULL, (char[MPI_MAX_PORT_NAME]){0});
    if (strcmp(mode, "collective") == 0 && own_rank() == 0)
        MPI_Ibarrier(twin, &request);
    // The launcher's number for the process is nothing that the set-up log holds.
    if (strcmp(mode, "diverge") == 0 && own_process() != own_rank())
        MPI_Send(&value, 1, MPI_DOUBLE, 0, 9, MPI_COMM_WORLD);
    int pids[3];
    MPI_Allgather(&(int){getpid()}, 1, MPI_INT, pids, 1, MPI_INT, MPI_COMM_WORLD);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        if (step == 5 && own_rank() == 2 && strcmp(mode, "abort") == 0)
            MPI_Abort(MPI_COMM_WORLD, 7);
        if (step == 5 && own_rank() == 2 && strcmp(mode, "exit") == 0)
            exit(3);
        if (step == 5 && own_rank() == 1 && strcmp(mode, "pair") == 0 && !kill(pids[2], SIGKILL))
            raise(SIGKILL);
        while (step == 9 && strcmp(mode, "await") == 0 && access(argv[2], F_OK) != 0)
            usleep(1000);
        value = couple(value);
    }
    return finish(value);
}
