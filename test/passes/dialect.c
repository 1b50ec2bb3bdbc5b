// Clang reads what gcc's headers expand to in the user's functions.
// RUN: %instrument %gcc %s %t -O0 -mavx2 -D_GNU_SOURCE
// RUN: %instrument %gcc %s %t -O3 -march=haswell -D_FORTIFY_SOURCE=2 -fopenmp
// RUN: %instrument %clang %s %t -O0 -mavx2
// RUN: cp %s %t.cpp && %instrument %gxx %t.cpp %t -O0 -mavx2
#include <assert.h>
#include <complex.h>
#include <immintrin.h>
#include <math.h>
#include <stdlib.h>

#ifndef __cplusplus
#include <stdatomic.h>
#include <tgmath.h>

long count(atomic_long *counter, atomic_flag *flag) {
    long expected = atomic_load(counter);
#pragma resil loop
    while (!atomic_compare_exchange_weak(counter, &expected, expected + 1)) {
        atomic_store(counter, atomic_fetch_add(counter, 2) + atomic_exchange(counter, 1));
        atomic_flag_test_and_set(flag);
        atomic_thread_fence(memory_order_acquire);
    }
    return expected + (long)sqrt(2.0F * expected);
}
#endif

double shuffle(const double *values, int count) {
    __m256d sum = _mm256_setzero_pd();
    __m128i bits = _mm_set1_epi32(count);
#pragma resil loop
    for (int i = 0; i < count; i += 4) {
        _mm_prefetch((const char *)(values + i), _MM_HINT_T0);
        sum = _mm256_add_pd(sum, _mm256_permute4x64_pd(_mm256_loadu_pd(values + i), 0x1b));
        bits = _mm_slli_si128(bits, 4);
        assert(!isnan(values[i]));
    }
    return _mm_cvtsd_f64(_mm256_extractf128_pd(sum, 1)) + _mm_extract_epi32(bits, 1);
}
