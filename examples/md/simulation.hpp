#ifndef MD_SIMULATION_HPP
#define MD_SIMULATION_HPP

#include "potential.hpp"
#include "slab.hpp"

#include <functional>
#include <memory>
#include <random>
#include <vector>

// Of the whole system, for each atom.
struct Energies {
    double kinetic;
    double potential;
};

// Velocity Verlet with an Andersen thermostat, from a cubic lattice.
class Simulation {
public:
    using Observer = std::function<void(const Energies &)>;

    Simulation(int atomsPerSide, std::unique_ptr<Potential> potential, unsigned seed);

    // The observer is called after each step.
    void observe(Observer observer);

    void run(int steps);

private:
    Vec3 thermalVelocity();
    void advance();
    Energies measure();

    Slab slab_;
    std::unique_ptr<Potential> potential_;
    std::mt19937 random_;
    std::normal_distribution<double> thermalSpeed_;
    std::vector<Observer> observers_;
    double potentialEnergy_ = 0;
};

#endif
