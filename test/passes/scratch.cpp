// Scratch in C++, and the ways that only C++ has to reach an array.
// RUN: %instrument %gxx %s %t
// RUN: FileCheck %s --implicit-check-not 'not saved' < %t.i
#include <algorithm>
#include <cstring>

constexpr int length = 256;

int exchange(int value);
double total;

template <class T>
T first_of(const T *values) {
    return values[0];
}

void proven(int n) {
    double filled[length], counted[length];
    auto *made = new double[n];
    // CHECK: not saved: filled[0:256]
    // CHECK: not saved: counted[0:n]
    // CHECK: not saved: made[0:n]
#pragma resil loop
    while (exchange(0)) {
        std::fill(filled, filled + length, 0.0);
        std::fill_n(counted, n, total);
        for (int i = 0; i < n; i++)
            made[i] = filled[i] + counted[i];
        made[0] += 1;
        total += first_of(made);
    }
    delete[] made;
}

struct Keeper {
    const double *kept;
    void keep(const double &value) { kept = &value; }
};

void saved(int n, double *storage) {
    double by_reference[length], by_copy[length], bound[length], ranged[length], kept[length],
        in_handler[length], after_try[length], value_is_element[length], assigned[length],
        captured_bound[length];
    double control[length]; // CHECK: not saved: control[
    auto *placed = new (storage) double[length];
    auto read = [&] { return by_reference[0]; };
    auto shrink = [&] { n--; };
    double &reference = bound[0];
    Keeper keeper{};
#pragma resil loop
    while (exchange(0)) {
        total += read() + reference + [=] { return by_copy[0]; }();
        for (double value : ranged)
            total += value;
        std::fill_n(control, length, 0);
        std::fill_n(by_reference, length, 0);
        std::fill_n(by_copy, length, 0);
        std::fill_n(bound, length, 0);
        std::fill_n(ranged, length, 0);
        std::fill_n(placed, length, 0);
        std::fill_n(value_is_element, length, value_is_element[0]);
        std::fill_n(kept, length, 0);
        keeper.keep(kept[0]);
        std::fill_n(assigned, length, 0);
        keeper.kept = &(assigned[0] = 1);
        shrink();
        std::fill_n(captured_bound, n, 0);
        try {
            for (int i = 0; i < length; i++)
                in_handler[i] = exchange(i);
            for (int i = 0; i < length; i++)
                after_try[i] = exchange(i);
        } catch (int) {
            total += in_handler[0];
        }
        total += after_try[0];
    }
}

template <class T>
void in_a_template() {
    T dependent[length];
#pragma resil loop
    while (exchange(0))
        std::memset(dependent, 0, sizeof dependent);
}

template void in_a_template<double>();
