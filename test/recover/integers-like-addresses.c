// Numbers keep their bits, even when these are the address of a global, a local, a function or a
// block. They are checked against copies in a form that looks like no address.
// RUN: survive %t %s
#include "../support/coupling.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct record {
    uintptr_t bits;
    int halves[2];
    double number;
    double *pointer;
};

static double global;

static void *untyped(size_t size) {
    return malloc(size);
}

static void fill(struct record *record, uintptr_t bits) {
    record->bits = bits;
    memcpy(record->halves, &bits, sizeof bits);
    memcpy(&record->number, &bits, sizeof bits);
    record->pointer = &global;
}

static int holds(const struct record *record, uintptr_t inverted) {
    uintptr_t halves, number;
    memcpy(&halves, record->halves, sizeof halves);
    memcpy(&number, &record->number, sizeof number);
    return record->bits == ~inverted && halves == ~inverted && number == ~inverted &&
           record->pointer == &global;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    struct record local[4], *typed = malloc(4 * sizeof *typed);
    size_t bytes = sizeof local;
    struct record *reached = untyped(bytes);
    uintptr_t inverted[4] = {~(uintptr_t)&global, ~(uintptr_t)local, ~(uintptr_t)fill,
                             ~(uintptr_t)typed};
    for (int i = 0; i < 4; i++) {
        fill(&local[i], ~inverted[i]);
        fill(&typed[i], ~inverted[i]);
        fill(&reached[i], ~inverted[i]);
    }
    int intact = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < 4; i++)
            intact += holds(&local[i], inverted[i]) + holds(&typed[i], inverted[i]) +
                      holds(&reached[i], inverted[i]);
        global = couple(global);
    }
    free(typed);
    free(reached);
    return finish(global + intact);
}
