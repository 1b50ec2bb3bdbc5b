// Resil by hand, for C++11 and later. resil.h gives the contract of each function.
#ifndef RESIL_HPP
#define RESIL_HPP

#include "resil.h"

#include <cstddef>
#include <type_traits>
#include <utility>

namespace resil {

namespace detail {
template <class Callable>
void call(void *callable) {
    (*static_cast<Callable *>(callable))();
}

template <class Callable>
int step(void *callable) {
    return (*static_cast<Callable *>(callable))() ? 1 : 0;
}
} // namespace detail

enum class role {
    initial = RESIL_INITIAL,
    survivor = RESIL_SURVIVOR,
    replacement = RESIL_REPLACEMENT
};

inline role current_role() {
    return static_cast<role>(resil_role());
}

// The callback is copied, and the copy lives as long as the program.
template <class Callable>
void on_survivor(Callable callback) {
    resil_on_survivor(detail::call<Callable>, new Callable(std::move(callback)));
}

template <class Callable>
void on_replacement(Callable callback) {
    resil_on_replacement(detail::call<Callable>, new Callable(std::move(callback)));
}

template <class T>
void protect(T *objects, std::size_t count) {
    static_assert(std::is_trivially_copyable<T>::value,
                  "resil::protect saves bytes; for a container, pass its data() and size()");
    resil_protect(objects, count * sizeof(T));
}

template <class T>
void protect(T &object) {
    protect(&object, 1);
}

inline void checkpoint() {
    resil_checkpoint();
}

// Calls `step` until it returns false.
template <class Callable>
void iterate(Callable step) {
    resil_iterate(detail::step<Callable>, &step);
}

} // namespace resil

#endif
