// The program's own mappings need no `keep`: reserved and opened later, partly unmapped, remapped,
// closed to all access, shared, and of a file, with the pointers to them in integers.
// RUN: all-levels %t %s
#include "../libc/Inputs/ranks.h"

#include <stdint.h>
#include <sys/mman.h>

enum { PAGE = 4096, WORDS = PAGE / sizeof(long), READ_WRITE = PROT_READ | PROT_WRITE };

static long *map(size_t pages, int protection, int flags, int file) {
    long *words = mmap(NULL, pages * PAGE, protection, flags, file, 0);
    MUST(words != MAP_FAILED);
    return words;
}

int main(void) {
    start_in_own_directory();
    int private = MAP_PRIVATE | MAP_ANONYMOUS, file = open("mapped", O_RDWR | O_CREAT, 0644);
    MUST(ftruncate(file, PAGE) == 0);
    long *reserved = map(1 << 24, PROT_NONE, private, -1);
    long *sparse = map(1 << 18, READ_WRITE, private | MAP_NORESERVE, -1);
    long *shrinking = map(STEPS + 2, READ_WRITE, private, -1);
    long *growing = map(1, READ_WRITE, private, -1), *closed = map(1, PROT_NONE, private, -1);
    long *shared = map(1, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);
    long *zeros = map(1, READ_WRITE, MAP_PRIVATE, open("/dev/zero", O_RDWR));
    uintptr_t of_file = (uintptr_t)map(1, READ_WRITE, MAP_SHARED, file);
#pragma resil loop
    for (size_t step = 0; step < STEPS; step++) {
        MUST(mprotect(reserved + step * WORDS, PAGE, READ_WRITE) == 0);
        SHOW(reserved[step * WORDS] += reserved[step / 2 * WORDS] + step);
        SHOW(sparse[step % 5 << 24] += step);
        SHOW(shrinking[(STEPS + 1) * WORDS] += shrinking[0] += shrinking[(step + 1) * WORDS] + 1);
        MUST(munmap(shrinking + (step + 1) * WORDS, PAGE) == 0);
        growing = mremap(growing, (step + 1) * PAGE, (step + 2) * PAGE, MREMAP_MAYMOVE);
        SHOW(growing[(step + 1) * WORDS] += growing[step * WORDS] + 2);
        MUST(mprotect(closed, PAGE, READ_WRITE) == 0);
        SHOW(*closed += step);
        MUST(mprotect(closed, PAGE, PROT_NONE) == 0);
        SHOW(*shared += *zeros += *(long *)of_file += step);
        meet();
    }
    return MPI_Finalize();
}
