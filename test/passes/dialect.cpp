// What nvcc prints for gcc, and Clang lacks.
// RUN: RESIL_CXX=%gxx resilcxx -fsyntax-only %s
#ifndef __clang__
template <class Type, Type... values>
struct sequence {
    static constexpr int count = sizeof...(values);
};

template <class Type, Type first, Type end>
using between = sequence<Type, __integer_pack(end - first)...>;

struct last __final : between<int, 2, 5> {};
static_assert(last::count == 3);
#endif
