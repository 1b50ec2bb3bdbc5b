// Headers whose text differs most between gcc and Clang.
// REQUIRES: x86_64
// RUN: survive --flags -msse4.1 %t %s
#include "../support/coupling.h"

#include <immintrin.h>
#include <stdatomic.h>

static atomic_int passes;
static double cells[2];
static double *_Atomic current = cells;

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    __m128d pair = _mm_set_pd(1, own_rank());
    __m128i bits = _mm_set_epi32(1, 2, 3, 4);
    double *aligned = _mm_malloc(2 * sizeof(double), 64);
    _mm_store_pd(aligned, pair);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        atomic_fetch_add(&passes, 2);
        double *cell = atomic_exchange(&current, &cells[step % 2]);
        *cell += couple(_mm_cvtsd_f64(pair)) + atomic_load(&passes);
        pair = _mm_add_pd(_mm_shuffle_pd(pair, _mm_load_pd(aligned), 1), _mm_set1_pd(*cell));
        bits = _mm_add_epi32(_mm_slli_si128(bits, 4), _mm_set1_epi32(step));
        aligned[1] += _mm_cvtsd_f64(pair) / 64;
    }
    double value = aligned[1] + _mm_cvtsd_f64(pair) + _mm_cvtsi128_si32(_mm_srli_si128(bits, 12));
    _mm_free(aligned);
    return finish(value);
}
