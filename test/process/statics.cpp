// Destructors of function statics, locales and redirections of the standard streams come back, also
// when the program asks for a static C++ library.
// RUN: %levels %t %s -static-libstdc++
#include "Inputs/trace.h"

#include <iostream>
#include <locale>
#include <sstream>
#include <string>
#include <vector>

namespace {

struct Farewell {
    std::string text;
    ~Farewell() {
        std::cout << "result " << rank << " at exit:" << text << " " << 0.5 << std::endl;
    }
} farewell;

struct Tally {
    std::vector<int> steps;
    ~Tally() {
        farewell.text += " " + std::to_string(steps.front()) + "+" + std::to_string(steps.size());
    }
};

template <int>
void count(int step) {
    static Tally tally;
    tally.steps.push_back(step);
}

struct Point : std::numpunct<char> {
    char mark;
    explicit Point(char mark) : mark(mark) {}
    char do_decimal_point() const override { return mark; }
};

} // namespace

int main() {
    start();
    std::ostringstream log;
    std::streambuf *terminal = std::clog.rdbuf();
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        std::ostringstream number;
        number << 1.5;
        see(step, " %s %d %s", number.str().c_str(), std::cerr.rdbuf() == terminal,
            log.str().c_str());
        if (step == KEPT) {
            std::locale::global(std::locale(std::locale(), new Point(',')));
            std::cout.imbue(std::locale());
            std::clog.rdbuf(log.rdbuf());
            std::clog.imbue(std::locale(std::locale(), new Point(':')));
        } else if (step == UNDONE) {
            std::locale::global(std::locale(std::locale(), new Point(';')));
            std::clog.imbue(std::locale::classic());
            std::cerr.rdbuf(log.rdbuf());
        }
        count<0>(step);
        if (step >= KEPT) {
            count<KEPT>(step);
            std::clog << step + 0.5 << ' ';
        }
        if (step >= UNDONE)
            count<UNDONE>(step);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    std::clog.rdbuf(terminal);
    std::cerr.rdbuf(terminal);
    finish();
}
