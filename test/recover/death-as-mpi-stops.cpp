// A rank that dies while MPI stops, after the job's last agreement, fails the job only if it had
// destructors left to run.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: mpicc -shared -fPIC %S/Inputs/dying-finalize.c -o libmpitrace.so
// RUN: mpicxx %s -o plain && mpirun -n 2 ./plain | sort > expected && grep 'result 1' expected
// DEFINE: %{run} = env LD_PRELOAD=%t/libmpitrace.so resil run -n 2 --spares 1 --every 4 --dir dir
//
// RUN: resilcxx %s -o program && %{run} ./program > out && rm died
// RUN: sort out | diff - expected
// RUN: resil run -n 2 --dir dir ./program 2>&1 | grep 'has finished, so this one starts'
//
// RUN: resilcxx -DDESTRUCTOR %s -o program && not %{run} ./program 2> errors && rm died
// RUN: grep 'rank 1 did not get through its destructors' errors
//
// RUN: mpicxx -shared -fPIC -DDESTRUCTOR -Dmain=unused %s -o libown.so
// RUN: resilcxx %s -Wl,--no-as-needed %t/libown.so -o program
// RUN: not %{run} --fresh ./program 2> errors && rm died
// RUN: grep 'rank 1 did not get through its destructors' errors
#include <iostream>
#include <mpi.h>

#ifdef DESTRUCTOR
__attribute__((destructor)) static void say_goodbye() {
    std::cout << "goodbye\n";
}
#endif

int main() {
    std::ios::sync_with_stdio(false);
    MPI_Init(nullptr, nullptr);
    int rank, sum = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma resil loop
    for (int step = 0; step < 10; step++)
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    std::cout << "result " << rank << ' ' << sum << '\n';
}
