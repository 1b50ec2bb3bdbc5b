// Objects on the threads' stacks, a private member, and a loop in a template's member function.
// RUN: pair g++ %s %t.gcc -fopenmp && resume -n 2 %t.gcc.plain %t.gcc
// RUN: pair clang++ %s %t.clang -fopenmp && resume -n 2 %t.clang.plain %t.clang
#include "../support/coupling.h"

#include <fstream>
#include <list>
#include <memory>
#include <numeric>
#include <omp.h>
#include <string>
#include <vector>

template <class Number>
class Solver {
public:
    Number run(const std::vector<int> &steps, std::string trail) {
        int rank = own_rank();
#pragma omp parallel firstprivate(trail, bias_)
        {
            int thread = omp_get_thread_num();
            std::list<Number> history{Number(thread)};
            auto owner = std::make_unique<std::vector<Number>>(1, Number(thread));
            std::vector<Number> &mine = *owner;
            std::ofstream log("log-" + std::to_string(rank) + "-" + std::to_string(thread));
#pragma resil loop
            for (int step : steps) {
                bias_ += step * thread;
                history.push_back(history.back() / 2 + value_ + bias_);
                mine.push_back(history.back() + mine[step / 2]);
                trail += static_cast<char>('a' + static_cast<long>(mine.back()) % 26);
                log << trail << '\n';
#pragma omp for
                for (size_t i = 0; i < cells_.size(); i++)
                    cells_[i] += mine.back();
#pragma omp master
                value_ = couple(std::accumulate(cells_.begin(), cells_.end(), Number()) / 512);
#pragma omp barrier
            }
            printf("result %d.%d %s %a\n", rank, thread, trail.c_str(),
                   std::accumulate(history.begin(), history.end(), Number()));
        }
        return value_ + bias_;
    }

private:
    std::vector<Number> cells_ = std::vector<Number>(12);
    Number value_ = 1;
    long bias_ = 3;
};

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    std::vector<int> steps(STEPS);
    std::iota(steps.begin(), steps.end(), 0);
    Solver<double> solver;
    return finish(solver.run(steps, "-"));
}
