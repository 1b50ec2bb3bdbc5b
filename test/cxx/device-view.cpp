// A view in memory that Resil cannot save is refused by name. No device is at hand, so this is a
// template of the same name and shape as Kokkos's.
// RUN: for cxx in g++ clang++; do RESIL_CXX=$cxx resilcxx %s -o %t && \
// RUN:   not resil run -n 2 %t 2>&1 | FileCheck %s --implicit-check-not=result || exit 1; done
// CHECK: resil: {{.*}}`field` is a `Kokkos::View<double *, Kokkos::HIPSpace>`, whose data is in device memory
#include "../support/coupling.h"

namespace Kokkos {
class HIPSpace {};

template <class Data, class Space>
class View {
public:
    using memory_space = Space;
    Data data = nullptr;
};
} // namespace Kokkos

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    Kokkos::View<double *, Kokkos::HIPSpace> field;
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        value = couple(value + (field.data != nullptr));
    return finish(value);
}
