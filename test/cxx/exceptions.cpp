// A failure runs each destructor once and passes `catch (...)`; the program's own exceptions work.
// Each guard is written down outside the state, so a rollback hides nothing.
// RUN: survive %t %s
// RUN: for err in %t/*-O?.err; do sort $err | FileCheck %s --implicit-check-not=swallowed || exit 1; done
// CHECK: rank 0 has 0 guards open after 1 unwinding
// CHECK: rank 1 has 0 guards open after 0 unwinding
// CHECK: rank 2 has 0 guards open after 1 unwinding
#include "../support/coupling.h"
#include "../support/raw_calls.h"

#include <exception>
#include <stdexcept>
#include <vector>

namespace {

enum Counter { open_guards = 900, unwindings };

// Keeps a count in the offset of a descriptor that Resil has not seen opened.
long count(Counter counter, int change) {
    if (raw_call(SYS_lseek, counter, 0, SEEK_CUR, 0) < 0) {
        long file = raw_call(SYS_memfd_create, reinterpret_cast<long>("count"), 0, 0, 0);
        raw_call(SYS_dup3, file, counter, 0, 0);
        raw_call(SYS_lseek, counter, 1000, SEEK_SET, 0);
    }
    return raw_call(SYS_lseek, counter, change, SEEK_CUR, 0) - 1000;
}

struct Guard {
    bool watches;
    std::vector<double> payload = std::vector<double>(100, 1);

    explicit Guard(bool watches) : watches(watches) { count(open_guards, 1); }
    Guard(const Guard &) = delete;
    ~Guard() {
        count(open_guards, -1);
        count(unwindings, watches && std::uncaught_exceptions());
    }
};

double careful(double value) {
    try {
        Guard guard(true);
        return couple(value) + guard.payload[9];
    } catch (...) {
        fputs("swallowed in a callee\n", stderr);
        return 0;
    }
}

} // namespace

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 0;
    {
        Guard outer(false);
#pragma resil loop
        for (int step = 0; step < STEPS; step++) {
            Guard inner(false);
            try {
                value = careful(value);
                if (step % 3 == 0)
                    throw std::runtime_error("the program's own");
            } catch (const std::exception &error) {
                value += *error.what();
            } catch (...) {
                fputs("swallowed in the loop\n", stderr);
            }
            outer.payload[step] = value;
        }
        value += outer.payload[3];
    }
    fprintf(stderr, "rank %d has %ld guards open after %ld unwinding\n", own_rank(),
            count(open_guards, 0), count(unwindings, 0));
    return finish(value);
}
