// resil.hpp, both with no instrumenter and beside it.
// RUN: rm -rf %t && mkdir %t && cd %t && mpicxx -DPLAIN %s -o plain
// RUN: for cxx in g++ clang++; do export OMPI_CXX=$cxx RESIL_CXX=$cxx; \
// RUN:   mpicxx -std=c++11 -O2 -I%build/include %s -o alone -L%build/lib -Wl,-rpath,%build/lib \
// RUN:   -lresil && resilcxx -O2 %s -o beside && for program in alone beside; do \
// RUN:   same-result plain $program && sort $program.out | FileCheck %s || exit 1; done || exit 1; done
// CHECK: 1 of 3 replaced at step 8
// CHECK-NEXT: 1 of 3 replaced at step 8
// CHECK-NEXT: 1 of 3 replaced at step 8
// CHECK-NEXT: result
#include "../support/coupling.h"

#include <vector>

#ifndef PLAIN
#include <resil.hpp>
#endif

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    std::vector<double> values(STEPS + 1);
    int step = 0;
    auto advance = [&] {
        values[step + 1] = couple(values[step]);
        return ++step < STEPS;
    };
#ifdef PLAIN
    while (advance())
        continue;
#else
    auto count_replacements = [&step] {
        int replaced = resil::current_role() == resil::role::replacement;
        MPI_Allreduce(MPI_IN_PLACE, &replaced, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        printf("%d of %d replaced at step %d\n", replaced, rank_count(), step);
    };
    resil::on_survivor(count_replacements);
    resil::on_replacement(count_replacements);
    resil::protect(step);
    resil::protect(values.data(), values.size());
    resil::iterate(advance);
#endif
    return finish(values[2] + values[STEPS]);
}
