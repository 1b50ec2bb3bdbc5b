// Frames leave temporaries, elision and references as they are, in templates too.
// RUN: %link_fake %gxx %s %t -O2 -std=c++17 && env DESCRIBE=1 %t | FileCheck %s
// RUN: %link_fake %clangxx %s %t -O2 -std=c++17 && env DESCRIBE=1 %t | FileCheck %s
#include <cstdio>
#include <functional>
#include <string>
#include <utility>

extern "C" void restore_callers();

namespace {

struct Pinned {
    explicit Pinned(int start) : value(start) { restore_callers(); }
    Pinned(Pinned &&) = delete;
    int value;
};

Pinned make(int value) {
    return Pinned(value);
}

const char *view(const std::string &text) {
    restore_callers();
    return text.c_str();
}

int &pick(int &value) {
    restore_callers();
    return value;
}

struct Later;
struct Never;
void pass_on(const Later &later, const Never &never, void (&function)()) {
    function();
    (void)later, (void)never;
}
struct Later {
    long value;
};

int twice(int value) {
    return 2 * value;
}

template <class Function, class... Rest>
int forward_to(Function function, Rest &&...rest) {
    auto result = function(std::forward<Rest>(rest)...);
    return result;
}

template <class T>
T kernel(T value) {
    return twice(value);
}

constexpr int folded(int (*function)(int)) {
    return function(1);
}
constexpr int successor(int value) {
    return value + 1;
}

} // namespace

int main() {
    int restored = 0;
    // CHECK: call make in main, line [[@LINE+2]]{{$}}
    // CHECK: pinned 5 1000
    Pinned pinned = make(5);
    std::printf("pinned %d %d\n", pinned.value, restored);

    // CHECK: call view in main, line [[@LINE+2]] temporaries
    // CHECK: a text that is too long to lie inside its string
    std::puts(view(std::string("a text that is too long to lie inside its string")));

    auto [first, second] = std::pair(1, 2.0);
    // CHECK:      call pick in main,
    // CHECK:        first: int, in-place, 4 bytes
    // CHECK-NEXT:   second: double, in-place, 8 bytes
    pick(first) = 4;

    // CHECK:      call ? in forward_to,
    // CHECK-NEXT:   function: int &(*)(int &), in-place
    // CHECK-NOT:  in kernel
    // CHECK:      picked 4 8
    int picked = forward_to(pick, first);
    std::printf("picked %d %d\n", picked, kernel(picked));

    // CHECK: call operator() in main,
    // CHECK: last 5000 2
    std::function<void()> step = [] { restore_callers(); };
    step();
    constexpr int constant = folded(successor);
    std::printf("last %d %d\n", restored, constant);

    // CHECK:      call ? in pass_on,
    // CHECK-NEXT:   later: {{.*}}Later, referent, 8 bytes
    // CHECK-NEXT:   never: ?, referent, 0 bytes
    Later later{};
    pass_on(later, reinterpret_cast<const Never &>(later), restore_callers);
}
