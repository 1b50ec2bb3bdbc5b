// Closures as state, in std::function and on their own, and a loop inside a lambda.
// RUN: survive --flags -std=c++14 %t %s
#include "../support/coupling.h"

#include <functional>
#include <string>
#include <vector>

static double third(double x) {
    return x / 3;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double total = 0, weights[3] = {1, 2, 3};
    std::vector<std::function<double(double)>> rules{third};
    auto counter = [count = 0, &total](double x) mutable { return total += x / ++count; };
    auto run = [&, value = 1.0, label = std::string("short")](int steps) mutable {
#pragma resil loop
        for (int step = 0; step < steps; step++) {
            double *weight = &weights[step % 3];
            if (step % 2)
                rules.emplace_back([weight](double x) { return x / 4 + (*weight += 1); });
            else
                rules.emplace_back([&total, label, calls = 0](double x) mutable {
                    return x / 2 + total / 64 + label.back() + calls++;
                });
            for (auto &rule : rules)
                value = rule(value);
            value = couple(counter(value) / 32);
            label += static_cast<char>('a' + step);
        }
        return value + static_cast<double>(label.size());
    };
    double value = run(STEPS);
    return finish(value + total + weights[1] + counter(1));
}
