// What cannot be restored or unwound is named; the job never runs on with it.
// DEFINE: %{check} = 2>&1 | grep -v -e 'first checkpoint:' -e 'nothing protects' | FileCheck %s --implicit-check-not=resil: --implicit-check-not=result
// RUN: rm -rf %t && mkdir %t && cd %t && mpicxx -c -fPIC %S/Inputs/swallow.cpp
// RUN: for cxx in g++ clang++; do RESIL_CXX=$cxx resilcxx %s swallow.o -o program && \
// RUN:   not random-addresses resil run -n 2 ./program key %{check} --check-prefix=KEY && \
// RUN:   not resil run -n 2 --spares 1 --retries 0 --recovery global --kill 1@9 ./program noexcept %{check} --check-prefix=NOEXCEPT && \
// RUN:   not resil run -n 2 --spares 1 --retries 0 --recovery global --kill 1@9 ./program swallow %{check} --check-prefix=SWALLOW \
// RUN:   || exit 1; done
// RUN: mpicxx %s swallow.o -o plain && same-result plain program key
// KEY: resil: {{.*}} is the key of a container that is ordered or hashed by address
// NOEXCEPT: resil: a failure met an MPI call under a destructor or a noexcept function
// SWALLOW: resil: a `catch (...)` in code that was not built with resilcxx swallowed a failure
#include "../support/coupling.h"

#include <string>
#include <unordered_map>

double swallowing(double (*function)(double), double value);

static double never_throws(double value) noexcept {
    return couple(value);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    std::string mode = argv[1];
    double value = 0;
    std::unordered_map<double *, int> by_address;
    if (mode == "key")
        by_address[&value] = 1;
#pragma resil loop every(1000)
    for (int step = 0; step < STEPS; step++)
        value = mode == "key"        ? couple(value + by_address[&value]++)
                : mode == "noexcept" ? never_throws(value)
                                     : swallowing(couple, value);
    return finish(value);
}
