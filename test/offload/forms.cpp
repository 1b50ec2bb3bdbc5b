// Ways of writing offloaded code that the instrumenter must leave working, in C++ and in two files.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: mpicxx %offload %s %S/Inputs/weight.cpp -o forms.plain
// RUN: resilcxx -O2 %offload %s %S/Inputs/weight.cpp -o forms
// RUN: same-result -n 2 --kill 1@10 --kill 0@18 forms.plain forms
#include "../support/coupling.h"

#include <omp.h>
#include <vector>

#pragma omp declare target
double weight(int index);

static double twice(int index) {
    return 2 * weight(index);
}
#pragma omp end declare target

// Only its use puts it on the device.
static double weighted(double value, int index) {
    return value * (twice(index) - weight(index));
}

double linked[4];
#pragma omp declare target link(linked)

template <class Real>
class Field {
public:
    explicit Field(int count) : host_(count), data_(host_.data()), count_(count) {
#pragma omp target enter data map(to : this[0 : 1], data_[0 : count_])
    }

    Field(const Field &) = delete;
    Field &operator=(const Field &) = delete;

    ~Field() {
#pragma omp target exit data map(delete : data_[0 : count_], this[0 : 1])
    }

    Real add(Real value) {
        Real sum = 0;
#pragma omp target map(sum)
        for (int i = 0; i < count_; i++)
            sum += data_[i] = weighted(data_[i], i) + value;
        return sum;
    }

private:
    std::vector<Real> host_;
    Real *data_;
    int count_;
};

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    omp_set_default_device(1);
    const double factors[] = {0.25, 0.5};
    double cells[8] = {}, value = 0;
    Field<double> field(100);
#pragma omp target data map(to : factors) map(cells, linked)
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        Field<float> scratch(10);
        value = couple(field.add(value) / 1000 + scratch.add(1));
#pragma omp target
        cells[step % 8] += linked[step % 4] += value * factors[step % 2];
        double *first = cells;
#pragma omp target data use_device_ptr(first)
        MPI_Allreduce(MPI_IN_PLACE, first, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    return finish(value + cells[1] + cells[5] + linked[3]);
}
