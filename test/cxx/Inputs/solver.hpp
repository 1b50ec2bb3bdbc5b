#include "../../support/coupling.h"

template <class Real>
class Solver {
public:
    void iterate(int steps) {
        Real *target = &state;
#pragma resil loop
        while (steps-- > 0) {
            *target = static_cast<Real>(couple(state + previous) + ++instances_steps);
            target = target == &state ? &previous : &state;
        }
    }

    Real value() const { return state + previous; }

private:
    Real state = 1, previous = 0;
    static int instances_steps;
};

template <class Real>
int Solver<Real>::instances_steps;

template <class Container>
double sweep(Container &container) {
    static typename Container::value_type carry = 1;
    double sum = 0;
#pragma resil loop
    for (auto &item : container) {
        sum = couple(sum + item);
        item += carry += 1;
    }
    return sum;
}
