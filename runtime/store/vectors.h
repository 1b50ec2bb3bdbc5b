// xxHash and ISA-L return with the upper halves of the vector registers in use. On Intel's
// processors the program's own SSE code then runs up to three times slower, until they are cleared.
#ifndef RESIL_STORE_VECTORS_H
#define RESIL_STORE_VECTORS_H

static inline void vectors_clear(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile("vzeroupper"
                         :
                         :
                         : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
                           "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "memory");
#endif
}

#endif
