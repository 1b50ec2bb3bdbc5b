#ifndef MD_POTENTIAL_HPP
#define MD_POTENTIAL_HPP

struct Interaction {
    double energy;
    double forceOverDistance;
};

class Potential {
public:
    virtual ~Potential() = default;
    virtual double cutoff() const = 0;
    virtual Interaction at(double distanceSquared) const = 0;
};

class LennardJones final : public Potential {
public:
    explicit LennardJones(double cutoff) : cutoff_(cutoff) {}

    double cutoff() const override { return cutoff_; }

    Interaction at(double distanceSquared) const override {
        double inverseSixth = 1 / (distanceSquared * distanceSquared * distanceSquared);
        return {4 * inverseSixth * (inverseSixth - 1),
                24 * inverseSixth * ((2 * inverseSixth) - 1) / distanceSquared};
    }

private:
    double cutoff_;
};

#endif
