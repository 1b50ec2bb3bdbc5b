// Each thread gets its own variables back: private copies, locals, pointers into its stack and into
// another thread's, its blocks and its file.
// RUN: pair gcc %s %t.gcc -fopenmp && resume -n 2 --kill 1@10 --kill 0@17 %t.gcc.plain %t.gcc
// RUN: pair clang %s %t.clang -fopenmp && resume -n 2 %t.clang.plain %t.clang
//
// A failure inside an MPI call of the team cannot be unwound, so the job starts again from files.
// RUN: rm -rf %t.run && mkdir %t.run && cd %t.run
// RUN: resil run -n 2 --every 4 --spares 1 --recovery global --dir dir --kill 1@10 --events events \
// RUN:   %t.gcc >out 2>err
// RUN: diff <(sort -u out) <(sort %t.gcc.plain.out)
// RUN: FileCheck %s --check-prefix=RELAUNCH < events
// RELAUNCH: "event":"kill"
// RELAUNCH: "event":"fatal"{{.*}}a failure met an MPI call in the team that runs the loop
// RELAUNCH: "event":"resume"{{.*}}"iteration":{{4|8}}
//
// A team of another size is refused, and the files stay for one of the right size.
// RUN: rm -rf %t.run && mkdir %t.run && cd %t.run
// RUN: not env RESIL_DIR=dir RESIL_EVERY=4 RESIL_KILL=1@10 mpirun -n 2 %t.gcc
// RUN: not env OMP_NUM_THREADS=2 resil run -n 2 --dir dir %t.gcc 2>&1 | FileCheck %s --check-prefix=SIZE
// SIZE: resil: {{.*}}variables.c:{{[0-9]+}}: the checkpoint holds the variables of 3 threads, and the team at this loop has 2; {{.*}}OMP_NUM_THREADS=3
// RUN: resil run -n 2 --dir dir --recovery relaunch --every 4 --kill 0@18 --events events %t.gcc >out
// RUN: diff <(sort -u out) <(sort %t.gcc.plain.out)
// RUN: FileCheck %s --check-prefix=AGAIN < events
// AGAIN: "event":"resume"{{.*}}"iteration":{{4|8}}
// AGAIN: "event":"kill"
// AGAIN: "event":"resume"{{.*}}"iteration":{{12|16}}
#include "../support/coupling.h"

#include <omp.h>
#include <stdlib.h>

enum { MOST_THREADS = 8 };

struct link {
    struct link *next;
    long value;
};

static long drift = 1;
static long *published[MOST_THREADS];

static long pop_all(struct link *list) {
    long sum = 0;
    for (struct link *next; list; list = next) {
        next = list->next;
        sum = (3 * sum + list->value) % 100003;
        free(list);
    }
    return sum;
}

static double run(int rank, int length) {
    double shared = rank;
    long seed = 7, total = 100, counts[2] = {0}, drawn = 0;
    int step = -1;
    long *front;
#pragma omp parallel default(none) private(step, front) firstprivate(seed, drift)                  \
    reduction(+ : total, counts) shared(shared, drawn, published, rank, length)
    {
        int thread = omp_get_thread_num(), threads = omp_get_num_threads();
        long even[length], odd[length], *back = odd;
        struct link *list = NULL;
        char name[32];
        snprintf(name, sizeof name, "log-%d-%d", rank, thread);
        FILE *log = fopen(name, "w");
        for (int i = 0; i < length; i++)
            even[i] = odd[i] = i + thread;
        published[thread] = front = even;
#pragma omp barrier
#pragma resil loop
        for (step = 0; step < STEPS; step++) {
            const long *neighbour = published[(thread + 1) % threads];
            seed = (seed * 31 + thread + drawn + (long)shared) % 1009;
            drift += seed % 5;
            for (int i = 0; i < length; i++)
                back[i] = (front[i] + neighbour[length - 1 - i] + drift) % 997;
#pragma omp barrier
            long *newer = back;
            back = front;
            published[thread] = front = newer;
            struct link *link = malloc(sizeof *link);
            *link = (struct link){list, front[step % length]};
            list = link;
            total += link->value;
            counts[link->value % 2]++;
            fprintf(log, "%d %ld\n", step, link->value);
#pragma omp barrier
#pragma omp single
            {
                shared = couple(shared + (double)*published[threads - 1]);
                drawn = rand() % 100;
            }
        }
        fclose(log);
        printf("result %d.%d %ld %ld %ld\n", rank, thread, seed, drift, pop_all(list));
    }
    printf("result %d %ld %ld %ld %ld %ld\n", rank, seed, drift, total, counts[0], counts[1]);
    return shared;
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    return finish(run(own_rank(), 4 + argc));
}
