// Every kind of state on an OpenMP device comes back at each level. Each feeds the result.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: mpicc %offload %s -o state.plain && resilcc -O1 %offload %s -o state
// RUN: same-result -n 2 --recovery local state.plain state
// RUN: same-result -n 2 --plain-has-run --kill 1@7 --kill 0@26 state.plain state
// RUN: resume -n 2 state.plain state
//
// After a death before the first checkpoint, the survivor's variables have their initial values.
// RUN: resil run -n 2 --spares 1 --every 4 --kill-at 1@save --events early ./state | sort >out
// RUN: grep '"event":"kill"' early && sort state.plain.out | diff - out
//
// RUN: resilcc -DHIDDEN %offload %s -o hidden && not resil run -n 1 --dir kept ./hidden 2>&1 | FileCheck %s --implicit-check-not=result
// CHECK: resil: `counter` is a static variable on a device
#include "../support/coupling.h"

#include <omp.h>
#include <stdlib.h>

enum { LARGE = 20000, SMALL = 16 };

struct mesh {
    double scale;
    double *values, *part;
};

struct list {
    int count;
    double *values;
};

#pragma omp declare mapper(struct list list) map(list, list.values[0 : list.count])

#pragma omp declare target
#ifdef HIDDEN
static
#endif
    double counter = 5;
double *table;
#pragma omp end declare target

static double *numbers(int count, double first) {
    double *values = malloc(count * sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = first + i % 7;
    return values;
}

static double total(const double *values, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i] * (1 + i % 3);
    return sum;
}

static double count_up(double added) {
    double now;
#pragma omp target map(from : now)
    now = counter = counter / 2 + added;
    return now;
}

// Each step maps a new array to another device, and unmaps the last.
static double *grow(double *old, int step) {
    int count = SMALL + step;
    double *grown = numbers(count, step);
#pragma omp target enter data map(to : grown[0 : count]) device(1)
#pragma omp target device(1)
    for (int i = 0; i < SMALL; i++)
        grown[i] += old[i] / 2;
#pragma omp target exit data map(delete : old[0 : count - 1]) device(1)
    free(old);
    return grown;
}

static double *renew_block(double *old, double added) {
    double *block = omp_target_alloc(SMALL * sizeof *block, 0);
#pragma omp target is_device_ptr(block, old)
    for (int i = 0; i < SMALL; i++)
        block[i] = (old ? old[i] / 2 : i) + added;
    omp_target_free(old, 0);
    return block;
}

// A failure meets it in a region, with a buffer on the device.
static void pass_around(double *values) {
#pragma omp target data use_device_ptr(values)
    MPI_Sendrecv_replace(values, SMALL, MPI_DOUBLE, (own_rank() + 1) % rank_count(), 1,
                         (own_rank() + rank_count() - 1) % rank_count(), 1, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
}

static double run(struct mesh *mesh, struct list *list, double *field, double value) {
    double *growing = numbers(SMALL, 1), *block = renew_block(NULL, 0), copied[SMALL];
#pragma omp target enter data map(to : growing[0 : SMALL]) device(1)
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
#pragma omp taskwait
        pass_around(field);
        value = couple(value / 4 + count_up(step));
        growing = grow(growing, step + 1);
        block = renew_block(block, value);
        // Its references must be counted, or the region's end would not copy it back.
        if (step == 5) {
#pragma omp target enter data map(to : field[0 : LARGE])
        } else if (step == 15) {
#pragma omp target exit data map(from : field[0 : LARGE])
        }
#pragma omp target nowait map(alloc : mesh[0 : 0], list[0 : 0])
        for (int i = 0; i < SMALL; i++) {
            field[i] += value * mesh->scale + mesh->values[i] / 8;
            mesh->values[i] += table[i] + list->values[i] / 8;
            mesh->part[4 + i % 4] += 1;
            list->values[i] += table[i] += 1;
            mesh->scale = 1.0 / (1 + step);
        }
    }
#pragma omp taskwait
#pragma omp target exit data map(from : growing[0 : SMALL + STEPS]) device(1)
    omp_target_memcpy(copied, block, sizeof copied, 0, 0, omp_get_initial_device(), 0);
    omp_target_free(block, 0);
    return value + total(growing, SMALL) + total(copied, SMALL);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = count_up(own_rank()), sum = 0, *pool = numbers(2 * SMALL, 3);
    struct mesh mesh = {1, pool, pool + SMALL};
    struct list list = {SMALL, numbers(SMALL, 4)};
    table = numbers(SMALL, 2);
#pragma omp target enter data map(to : table[0 : SMALL], list, pool[0 : 2 * SMALL])
    // The second round takes the same way to the loop, with another array.
    for (int round = 0; round < 2; round++) {
        double *field = numbers(LARGE + round, own_rank());
#pragma omp target data map(field[0 : LARGE], sum, mesh, mesh.values[0 : SMALL], mesh.part[4 : 4])
        {
            value = run(&mesh, &list, field, value);
#pragma omp target map(sum)
            sum += field[3];
        }
        value += total(field, LARGE) + sum + mesh.scale + (mesh.values == pool) +
                 (mesh.part == pool + SMALL);
    }
#pragma omp target exit data map(from : table[0 : SMALL], list, pool[0 : 2 * SMALL])
    return finish(value + total(table, SMALL) + total(list.values, SMALL) + total(pool, 2 * SMALL));
}
