// A thread of set-up waits on a condition that lies in a function's static.
#include "../../support/coupling.h"

#include <condition_variable>
#include <thread>

struct Doubler {
    std::mutex lock;
    std::condition_variable changed;
    double value = 0;
    bool is_asked = false, quits = false;
    std::thread thread{[this] {
        for (std::unique_lock hold(lock); !quits; is_asked = false, changed.notify_all()) {
            changed.wait(hold, [this] { return is_asked; });
            value *= 2;
        }
    }};

    double ask(double given, bool is_last = false) {
        std::unique_lock hold(lock);
        value = given, is_asked = true, quits = is_last;
        changed.notify_all();
        changed.wait(hold, [this] { return !is_asked; });
        return value;
    }

    ~Doubler() {
        ask(0, true);
        thread.join();
    }
};

static double twice(double value) {
    static Doubler doubler;
    return doubler.ask(value);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = twice(1);
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        value = couple(twice(value));
    return finish(value);
}
