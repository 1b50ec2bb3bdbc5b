// A guarded call passes and returns what the plain call does, and only calls that may reach MPI
// are guarded.
// RUN: %same_as_plain %gcc %s %t.gcc
// RUN: %same_as_plain %clang %s %t.clang
// RUN: FileCheck %s < %t.gcc.i
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int exchange(int value);

typedef struct {
    double x, y;
} vector;
enum colour { red, green };

static int ticket;
static int next_ticket(void) {
    return ++ticket;
}
static int square(int x) {
    return x * x;
}
static int difference(int a, int b) {
    return exchange(a - b);
}
static vector scaled(vector v, float by) {
    return (vector){v.x * by, v.y * exchange(2)};
}
static const vector *same(const vector *v, enum colour c) {
    return exchange(c) ? v : NULL;
}
static int apply(int (*function)(int), int x) {
    return function(x);
}

static double add_all(int count, ...) {
    va_list values;
    va_start(values, count);
    double sum = 0;
    while (count--)
        sum += va_arg(values, double);
    va_end(values);
    return sum + exchange(0);
}

int main(void) {
    struct {
        double (*add)(int, ...);
    } table = {add_all};
    vector v = {1, 2};
    double total = 0;
#pragma resil loop
    for (int step = 0; step < 6; step++) {
        // CHECK: {{^ +}}total += square(step) + abs(step);
        total += square(step) + abs(step);
        total += difference(next_ticket(), 2 * next_ticket());
#pragma resil loop
        for (int inner = 0; inner < 2; inner++)
            v = scaled(v, 0.5F);
        total += same(&v, green)->y + table.add(2, v.x, 1.5F) + apply(square, exchange(step));
    }
    printf("%g %g %d\n", total, v.x, ticket);
    return 0;
}
