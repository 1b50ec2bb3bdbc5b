// Molecular dynamics of a Lennard-Jones fluid.
//
//     md [STEPS]
#include "simulation.hpp"

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mpi.h>
#include <numeric>
#include <string>

namespace {

constexpr int atomsPerSide = 5;
constexpr double cutoff = 2.5;

int parseSteps(const char *text) {
    char *end;
    long steps = std::strtol(text, &end, 10);
    if (*end || steps < 1 || steps > INT_MAX) {
        std::fputs("usage: md [STEPS], a positive number\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    return static_cast<int>(steps);
}

} // namespace

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int steps = argc > 1 ? parseSteps(argv[1]) : 200;
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    std::map<std::string, std::vector<double>> history;
    Simulation simulation(atomsPerSide, std::make_unique<LennardJones>(cutoff),
                          static_cast<unsigned>(rank) + 1);
    simulation.observe([&history](const Energies &energies) {
        history["kinetic energy for each atom"].push_back(energies.kinetic);
        history["potential energy for each atom"].push_back(energies.potential);
    });
    simulation.run(steps);

    if (rank == 0)
        for (const auto &[name, values] : history)
            std::printf("result %s: last %.17g, mean of %zu steps %.17g\n", name.c_str(),
                        values.back(), values.size(),
                        std::accumulate(values.begin(), values.end(), 0.0) / steps);
    MPI_Finalize();
    return 0;
}
