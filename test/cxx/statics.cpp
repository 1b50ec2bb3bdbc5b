// Statics with initializers: one that set-up makes, one made before the checkpoint that a
// replacement never passes, and one made after it, which the rollback must unmake.
// RUN: survive %t %s
#include "../support/coupling.h"

#include <map>
#include <string>
#include <vector>

namespace {

int made;

template <int Which>
double remember(double value) {
    static std::vector<double> history(++made, 1);
    static const std::string label(30 + Which, 'x');
    static int calls;
    history.push_back(value);
    return history[history.size() / 2] + ++calls + static_cast<double>(label.size());
}

struct Registry {
    static std::map<int, double> &entries() {
        static std::map<int, double> instance;
        return instance;
    }
    static inline std::string log = "log";
};

} // namespace

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = remember<0>(1);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        value = couple(remember<0>(value));
        if (step >= 3)
            value += remember<1>(value) + Registry::entries()[step - 2];
        if (step >= 9)
            value += remember<2>(value);
        if (step >= 2)
            Registry::entries()[step] = value / 8;
        Registry::log += "entry";
    }
    return finish(value + made + static_cast<double>(Registry::log.size()));
}
