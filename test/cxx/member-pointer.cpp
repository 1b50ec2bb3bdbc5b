// A loop that is reached through a pointer to a member. Its caller's variables are state; a pointer
// that can only name an accessor needs no frame.
// RUN: survive --opt -O2 --kill 1@14 %t %s
// RUN: resil instrument %s -o - | sed -n '/^static double total/,/^}/p' | FileCheck %s
// CHECK: total
// CHECK-NOT: resil_frame
#include "../support/coupling.h"

struct Body {
    double mass = 1, charge = 2;

    double &get_mass() { return mass; }
    double &get_charge() { return charge; }

    void relax(int steps) {
#pragma resil loop
        for (int step = 0; step < steps; step++)
            mass = couple(mass + charge);
    }
};

static double total(Body &body, double &(Body::*field)()) {
    return 2 * (body.*field)();
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    Body body;
    void (Body::*action)(int) = &Body::relax;
    double sum = 0;
    for (int round = 0; round < 4; round++) {
        (body.*action)(5);
        sum += total(body, round % 2 ? &Body::get_mass : &Body::get_charge);
    }
    return finish(sum);
}
