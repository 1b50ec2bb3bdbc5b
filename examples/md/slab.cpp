#include "slab.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <mpi.h>

namespace {

// Sends `outgoing` to one rank, and appends what another sends to `incoming`.
void shift(const std::vector<Atom> &outgoing, int to, int from, std::vector<Atom> &incoming) {
    int sending = static_cast<int>(outgoing.size() * sizeof(Atom)), receiving = 0;
    MPI_Sendrecv(&sending, 1, MPI_INT, to, 0, &receiving, 1, MPI_INT, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    std::size_t first = incoming.size();
    incoming.resize(first + (static_cast<std::size_t>(receiving) / sizeof(Atom)));
    MPI_Sendrecv(outgoing.data(), sending, MPI_BYTE, to, 1, incoming.data() + first, receiving,
                 MPI_BYTE, from, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

template <class Predicate>
std::vector<Atom> atomsWhere(const std::vector<Atom> &atoms, Predicate wanted) {
    std::vector<Atom> selected;
    std::copy_if(atoms.begin(), atoms.end(), std::back_inserter(selected),
                 [&](const Atom &atom) { return wanted(atom.position.x); });
    return selected;
}

} // namespace

Slab::Slab(double side) : side_(side) {
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    left_ = (rank + ranks - 1) % ranks;
    right_ = (rank + 1) % ranks;
}

std::vector<Atom> Slab::exchange(std::vector<Atom> leftward, std::vector<Atom> rightward) const {
    for (Atom &atom : leftward)
        atom.position.x += side_;
    for (Atom &atom : rightward)
        atom.position.x -= side_;
    std::vector<Atom> incoming;
    shift(leftward, left_, right_, incoming);
    shift(rightward, right_, left_, incoming);
    return incoming;
}

void Slab::migrate() {
    for (Atom &atom : atoms_) {
        atom.position.y -= side_ * std::floor(atom.position.y / side_);
        atom.position.z -= side_ * std::floor(atom.position.z / side_);
    }
    std::vector<Atom> arrivals =
        exchange(atomsWhere(atoms_, [](double x) { return x < 0; }),
                 atomsWhere(atoms_, [this](double x) { return x >= side_; }));
    atoms_ = atomsWhere(atoms_, [this](double x) { return x >= 0 && x < side_; });
    atoms_.insert(atoms_.end(), arrivals.begin(), arrivals.end());
}

double Slab::nearestImage(double separation) const {
    if (std::abs(separation) <= side_ / 2)
        return separation;
    return separation - std::copysign(side_, separation);
}

double Slab::computeForces(const Potential &potential) {
    double cutoff = potential.cutoff();
    std::vector<Atom> ghosts =
        exchange(atomsWhere(atoms_, [&](double x) { return x < cutoff; }),
                 atomsWhere(atoms_, [&](double x) { return x >= side_ - cutoff; }));

    double energy = 0;
    auto interact = [&](Atom &atom, const Atom &other) {
        Vec3 separation = atom.position - other.position;
        separation.y = nearestImage(separation.y);
        separation.z = nearestImage(separation.z);
        double distanceSquared = dot(separation, separation);
        if (&atom == &other || distanceSquared >= cutoff * cutoff)
            return;
        Interaction pair = potential.at(distanceSquared);
        atom.force += pair.forceOverDistance * separation;
        energy += pair.energy / 2;
    };
    for (Atom &atom : atoms_) {
        atom.force = {};
        for (const Atom &other : atoms_)
            interact(atom, other);
        for (const Atom &ghost : ghosts)
            interact(atom, ghost);
    }
    return energy;
}
