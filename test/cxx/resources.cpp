// A thread with its mutex and condition variable lives through a rollback, streams go on where
// the checkpoint had them, and so does the formatting of cout.
// RUN: survive --opt -O2 --flags -pthread %t %s
#include "../support/coupling.h"

#include <condition_variable>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <mutex>
#include <sstream>
#include <thread>

namespace {

class Doubler {
public:
    ~Doubler() {
        submit(-1);
        thread.join();
    }

    double submit(double value) {
        std::unique_lock<std::mutex> lock(mutex);
        slot = value;
        busy = true;
        changed.notify_all();
        changed.wait(lock, [this] { return !busy; });
        return slot;
    }

private:
    void serve() {
        std::unique_lock<std::mutex> lock(mutex);
        do {
            changed.wait(lock, [this] { return busy; });
            slot *= 2;
            busy = false;
            changed.notify_all();
        } while (slot >= 0);
    }

    std::mutex mutex;
    std::condition_variable changed;
    double slot = 0;
    bool busy = false;
    std::thread thread{[this] { serve(); }};
};

} // namespace

int main(int argc, char **argv) {
    std::ios::sync_with_stdio(false);
    MPI_Init(&argc, &argv);
    std::string path = argv[0] + std::to_string(own_rank());
    std::ofstream file(path);
    std::istringstream script("1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20");
    std::ostringstream story;
    Doubler doubler;
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        int cue = 0;
        script >> cue;
        value = couple(doubler.submit(value / 4 + cue));
        story << cue << ':';
        file << cue << ',';
        if (step % 4 == 0)
            file.flush();
        if (step == 1)
            std::cout << std::scientific << std::setprecision(12);
    }
    file.close();
    std::ostringstream line;
    line.copyfmt(std::cout);
    line << "result " << value << ' ' << story.str() << ' ' << std::ifstream(path).rdbuf() << '\n';
    std::cout << line.str() << std::flush;
    return finish(value);
}
