// Private members, inheritance of every kind, references, member pointers, new[] and aligned new.
// The loop is in a member function, and all its state lies behind `this`.
// RUN: survive --flags -std=c++17 --kill 0@10 %t %s
#include "../support/coupling.h"

#include <cstdint>

namespace {

class Named {
public:
    virtual ~Named() = default;
    virtual char letter() const { return *name; }

private:
    const char *name = "shape";
};

class Shape : public virtual Named {
public:
    virtual double grow(double by) = 0;
};

class Counted : public virtual Named {
public:
    virtual int count() { return ++calls + total++; }

private:
    int calls = 0;
    static int total;
};

int Counted::total = 5;

class Square : public Shape {
public:
    explicit Square(double &ledger) : ledger(ledger) {}
    double grow(double by) override { return ledger += side += by / 8; }

private:
    double side = 1;
    double &ledger;
};

class alignas(128) Circle final : public Counted, public Shape {
public:
    double grow(double by) override { return radius += by / count(); }
    char letter() const override { return reinterpret_cast<std::uintptr_t>(this) % 128 ? 0 : 'c'; }

private:
    double radius = 2;
};

class Simulation {
public:
    explicit Simulation(double &ledger) : ledger(ledger) {}
    Simulation(const Simulation &) = delete;
    ~Simulation() {
        for (const Shape *shape : shapes)
            delete shape;
        delete[] circles;
    }

    double run() {
#pragma resil loop
        for (int step = 0; step < STEPS; step++) {
            Shape *&shape = shapes[step % 3];
            value = couple((this->*rule)(shape ? shape->grow(value) + shape->letter() : 0));
            delete shape;
            shape = step % 2 ? static_cast<Shape *>(new Circle) : new Square(ledger);
            value += static_cast<Shape &>(circles[step % 3]).grow(1);
            rule = step % 3 ? &Simulation::halve : &Simulation::negate;
        }
        return value;
    }

private:
    double halve(double x) const { return (x + value) / 2; }
    double negate(double x) const { return value - x / 16; }

    double value = 1;
    double &ledger;
    Shape *shapes[3] = {};
    Circle *circles = new Circle[3];
    double (Simulation::*rule)(double) const = &Simulation::halve;
};

} // namespace

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double ledger = 0;
    Simulation simulation(ledger);
    double value = simulation.run();
    return finish(value + ledger);
}
