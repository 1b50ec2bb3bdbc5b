#ifndef MD_SLAB_HPP
#define MD_SLAB_HPP

#include "potential.hpp"
#include "vec3.hpp"

#include <vector>

struct Atom {
    Vec3 position, velocity, force;
};

// One rank's cube of a periodic row of cubes, which runs along x. Positions are local to the cube.
class Slab {
public:
    explicit Slab(double side);

    std::vector<Atom> &atoms() { return atoms_; }

    // Wraps the positions, and hands the atoms that have left the cube to the neighbours.
    void migrate();

    // Sets every atom's force, and returns this rank's share of the potential energy.
    double computeForces(const Potential &potential);

private:
    std::vector<Atom> exchange(std::vector<Atom> leftward, std::vector<Atom> rightward) const;
    double nearestImage(double separation) const;

    double side_;
    int left_, right_;
    std::vector<Atom> atoms_;
};

#endif
