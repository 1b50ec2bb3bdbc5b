#include "simulation.hpp"

#include <array>
#include <cmath>
#include <mpi.h>
#include <utility>

namespace {
constexpr double latticeSpacing = 1.1;
constexpr double temperature = 1.5;
constexpr double timeStep = 0.005;
constexpr double bathCollisionChance = 0.02;
} // namespace

Simulation::Simulation(int atomsPerSide, std::unique_ptr<Potential> potential, unsigned seed)
    : slab_(atomsPerSide * latticeSpacing), potential_(std::move(potential)), random_(seed),
      thermalSpeed_(0, std::sqrt(temperature)) {
    for (int x = 0; x < atomsPerSide; x++)
        for (int y = 0; y < atomsPerSide; y++)
            for (int z = 0; z < atomsPerSide; z++)
                slab_.atoms().push_back(
                    {latticeSpacing * Vec3{x + 0.1, y + 0.1, z + 0.1}, thermalVelocity(), {}});
    potentialEnergy_ = slab_.computeForces(*potential_);
}

void Simulation::observe(Observer observer) {
    observers_.push_back(std::move(observer));
}

void Simulation::run(int steps) {
#pragma resil loop
    for (int step = 0; step < steps; step++) {
        advance();
        Energies energies = measure();
        for (const Observer &observer : observers_)
            observer(energies);
    }
}

Vec3 Simulation::thermalVelocity() {
    return {thermalSpeed_(random_), thermalSpeed_(random_), thermalSpeed_(random_)};
}

void Simulation::advance() {
    for (Atom &atom : slab_.atoms()) {
        atom.velocity += timeStep / 2 * atom.force;
        atom.position += timeStep * atom.velocity;
    }
    slab_.migrate();
    potentialEnergy_ = slab_.computeForces(*potential_);

    std::bernoulli_distribution hitsBath(bathCollisionChance);
    for (Atom &atom : slab_.atoms()) {
        atom.velocity += timeStep / 2 * atom.force;
        if (hitsBath(random_))
            atom.velocity = thermalVelocity();
    }
}

Energies Simulation::measure() {
    double kinetic = 0;
    for (const Atom &atom : slab_.atoms())
        kinetic += dot(atom.velocity, atom.velocity) / 2;
    std::array<double, 3> sums{kinetic, potentialEnergy_,
                               static_cast<double>(slab_.atoms().size())};
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return {sums[0] / sums[2], sums[1] / sums[2]};
}
