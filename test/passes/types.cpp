// Classes, containers, static members and function statics are described and registered.
// RUN: %link_fake %gxx %s %t -std=c++20 -msse3 && env DESCRIBE=1 %t | FileCheck %s
// RUN: %link_fake %clangxx %s %t -std=c++17 && env DESCRIBE=1 %t | FileCheck %s
// RUN: %instrument %gxx %s %t -std=c++17 -fno-rtti
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <vector>

struct Base {
    virtual ~Base() = default;
    int *owned = nullptr;
};
struct Left : virtual Base {
    double weight = 0;
};

// CHECK-DAG: type Derived: record, 120 bytes; vptr at 0 is pointer; target at 16 is pointer; lock at 24 is resource; action at 64 is record; vptr at 104 is pointer; owned at 112 is pointer.
// CHECK-DAG: type std::_Any_data: opaque, 16 bytes.
class Derived : public Left {
public:
    explicit Derived(int &value) : target(value) { instances++; }

private:
    static int instances;
    int &target;
    std::mutex lock;
    std::function<void()> action;
    long padding = 0;
};
// CHECK-DAG: global Derived::instances: int, 4 bytes
int Derived::instances;

// Only the library's code instantiates this constructor.
// CHECK-DAG: global Counted<float>::count: int, 4 bytes
template <class T>
class Counted {
    static inline int count;

public:
    Counted() { count++; }
};

namespace physics {
namespace {
// CHECK-DAG: global physics::title: std::{{.*}}string<char>, 32 bytes
const std::string title = "title";
// CHECK-DAG: global physics::engine: std::mersenne_twister_engine<{{.*}}>, 5000 bytes
std::mt19937 engine;
} // namespace
} // namespace physics

template <class T>
T *remember(T value) {
    // CHECK-DAG: static calls in remember, line [[@LINE+1]]{{$}}
    static int calls;
    // CHECK-DAG: static older in remember, line [[@LINE+3]] guarded
    // CHECK-DAG: static newer in remember, line [[@LINE+2]] guarded
    // CHECK-DAG: newer: std::vector<short>, in-place, 24 bytes
    static std::vector<T> older, newer;
    newer.push_back(value);
    older = newer;
    // CHECK-DAG: block of short, new-array
    return new T[++calls];
}

int main() {
    int value = static_cast<int>(physics::engine());
    // CHECK-DAG: block of Derived, elements
    std::unique_ptr<Base> object = std::make_unique<Derived>(value);
    // CHECK-DAG: block of std::_Sp_counted_ptr_inplace<Left,
    auto shared = std::make_shared<Left>();
    // CHECK-DAG: block of std::_List_node<Base *>, elements
    std::list<Base *> list{object.get()};
    // CHECK-DAG: type std::_Rb_tree_node<std::pair<Base *const, int *>>: record, {{.*}}; key at 32 is key; value at 40 is pointer.
    std::map<Base *, int *> map{{shared.get(), &value}};
    std::vector<Counted<float>> counted(2);
    delete[] remember<short>(1);
}
