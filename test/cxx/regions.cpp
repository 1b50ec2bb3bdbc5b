// A region in a member function that is called many times, with an object of its own and a loop.
// RUN: survive --every 3 --kill 1@7 --kill 0@23 %t %s
#include "../support/coupling.h"

#include <string>
#include <vector>

namespace {

struct Model {
    std::vector<double> results;

    std::string solve(const std::vector<double> &loads, int phase) {
#pragma resil region
        {
            std::vector<double> work(loads.size(), couple(phase));
#pragma resil loop
            for (size_t i = 1;; i++) {
                work[i] = couple(work[i - 1] + loads[i]);
                if (i + 1 == work.size())
                    break;
            }
            results.push_back(work.back());
        }
        return std::string(20, 'x') + std::to_string(phase);
    }
};

} // namespace

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    Model model;
    std::vector<double> loads(6, 1);
    std::string story;
    for (int phase = 0; phase < 6; phase++) {
        story += model.solve(loads, phase);
        loads[phase] = model.results.back();
    }
    printf("result %s\n", story.c_str());
    return finish(model.results[1] + model.results[5]);
}
