// Loops in members, templates and lambdas keep their meaning; a restart runs each destructor once
// and passes through catch (...).
// RUN: %same_as_plain %gxx %s %t.gcc -std=c++11
// RUN: %same_as_plain %clangxx %s %t.clang -std=c++20
// RUN: env DESCRIBE=1 %t.gcc | FileCheck %s
#include <array>
#include <cstdio>
#include <string>

extern "C" int exchange(int value);

namespace {

// A pointer to this is all that is rolled back, so it sees every construction and destruction.
int *const alive = new int(0);

struct Tracer {
    Tracer() { ++*alive; }
    ~Tracer() { --*alive; }
};

template <class Real>
class Solver {
public:
    // CHECK-LABEL: loop run in run,
    // CHECK-NEXT:   *this: {{.*}}Solver<double>, referent, 8 bytes
    // CHECK-NEXT:   weights: std::array<int, 12>, referent, 48 bytes
    // CHECK-NEXT:   scale: double, in-place, 8 bytes
    // CHECK-NEXT:   resil_range_{{[0-9]+}}: std::array<int, 12>, referent
    // CHECK-NEXT:   resil_begin_{{[0-9]+}}: const int *, in-place
    template <class Range>
    Real run(const Range &weights, Real scale) {
#pragma resil loop
        for (const auto &weight : weights) {
            Tracer tracer;
            try {
                sum_ += exchange(weight) * (scale += 1);
            } catch (...) {
                sum_ = -1;
            }
        }
        return sum_;
    }

private:
    Real sum_ = 0;
};

// CHECK-LABEL: loop spell in spell,
// CHECK: exit 3
std::string spell(int count) {
    std::string text;
#pragma resil loop
    while (int left = count--) {
        if (left == 2)
            return text;
        text += 'a';
    }
    return "none";
}

std::string unstaged() {
#pragma resil loop
    for (int size : {1, 2, 3}) {
        std::string text(size, 'b');
        if (size == 2)
            return text;
    }
    return {};
}

int thrown() {
    int step = 0;
    try {
#pragma resil loop
        do {
            if (++step == 3)
                throw 7;
        } while (true);
    } catch (int value) {
        step += value;
    }
    return step;
}

} // namespace

int main() {
    Solver<double> solver;
    const std::array<int, 12> weights{{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}};
    std::printf("%g\n", solver.run(weights, 0.5));
    std::printf("%s %s %d\n", spell(5).c_str(), unstaged().c_str(), thrown());

    int total = 0, seed = 3, sizes[] = {1, 2, 3};
    // CHECK-LABEL: loop operator() in operator(),
    // CHECK-DAG:    seed: int, in-place
    // CHECK-DAG:    total: int, referent
    auto accumulate = [&, seed]() mutable {
#pragma resil loop
        for (int size : sizes)
            total += size * seed++;
    };
    accumulate();
    std::printf("%d %d\n", total, *alive);
}
