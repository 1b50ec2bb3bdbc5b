// Sums blocks where they lie, so that only those that have changed leave the GPU. Clang compiles
// this to PTX without CUDA, and the driver compiles that for the GPU at hand.
#include <assert.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// Clang has the host's macros in this pass too.
#undef __AVX2__
#undef __SSE2__
#undef __ARM_NEON
#define XXH_INLINE_ALL
#define XXH_VECTOR 0
#define XXH_NO_PREFETCH
// Only inlined code knows that the block is aligned, and so reads more than a byte at a time.
#define XXH_NO_INLINE_HINTS 1
#define XXH_FORCE_MEMORY_ACCESS 0
#define memcpy __builtin_memcpy
#define memset __builtin_memset
#pragma clang force_cuda_host_device begin
#include <xxhash.h>
#pragma clang force_cuda_host_device end

#include "base/sums.h"

// Each entry comes with the block's address in its `low`, which is a multiple of 8.
extern "C" __attribute__((global, flatten)) void sum_blocks(struct sum *entries, unsigned count) {
    unsigned index = __nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() +
                     __nvvm_read_ptx_sreg_tid_x();
    if (index >= count)
        return;
    const void *block = __builtin_assume_aligned((const void *)entries[index].low, 8);
    XXH128_hash_t hash = XXH3_128bits(block, BLOCK_BYTES);
    entries[index] = {hash.low64, hash.high64 | 1};
}
