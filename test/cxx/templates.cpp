// Loops in templates and in a header, a range-for, and two instances of each in sequence. It is
// C++11, and mixes in a unit in C.
// RUN: survive --flags -std=c++11 --every 3 --kill 1@5 --kill 0@16 --kill 2@29 %t %s %S/../recover/Inputs/xmalloc.c
#include "Inputs/solver.hpp"

#include <list>
#include <vector>

extern "C" void *xmalloc(size_t size);
extern "C" double allocated_so_far();

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    Solver<double> wide;
    Solver<float> narrow;
    std::vector<double> vector(8, 1);
    std::list<int> list(8, 2);
    wide.iterate(8);
    narrow.iterate(8);
    double value = sweep(vector);
    xmalloc(16);
    value += sweep(list);
    return finish(value + wide.value() + narrow.value() + vector[5] + list.back() +
                  allocated_so_far());
}
