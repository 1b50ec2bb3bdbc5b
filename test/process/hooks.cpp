// What the loop has hooked into the C++ library comes back, and a later hook is taken out.
// RUN: all-levels --flags -std=c++17 %t %s
#include "../support/coupling.h"

#include <cstdlib>
#include <exception>
#include <memory_resource>
#include <new>
#include <vector>

namespace {

template <int status>
[[noreturn]] void leave() {
    std::_Exit(status);
}

struct Counter : std::pmr::memory_resource {
    int blocks = 0;

    void *do_allocate(size_t size, size_t alignment) override {
        blocks++;
        return std::pmr::new_delete_resource()->allocate(size, alignment);
    }
    void do_deallocate(void *block, size_t size, size_t alignment) override {
        std::pmr::new_delete_resource()->deallocate(block, size, alignment);
    }
    bool do_is_equal(const memory_resource &other) const noexcept override {
        return this == &other;
    }
} counters[2];

template <int which>
void hook() {
    std::set_new_handler(leave<which>);
    std::set_terminate(leave<which>);
    std::pmr::set_default_resource(&counters[which]);
}

} // namespace

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        const std::pmr::vector<int> counted(3);
        value = couple(value +
                       (std::get_new_handler() == leave<0>)+2 *
                           (std::get_terminate() == leave<0>)+4 * counters[0].blocks +
                       100 * counters[1].blocks);
        if (step == 5)
            hook<0>();
        if (step == 9)
            hook<1>();
    }
    return finish(value);
}
