// A shared mapping stays tied to its file, with or without keep, and a private one keeps its
// changes.
// RUN: all-levels %t %s
#include "Inputs/ranks.h"

#include <sys/mman.h>

enum { WORDS = 1024, BYTES = WORDS * sizeof(long) };

static long *map(const char *path, int sharing) {
    int file = open(path, O_RDWR | O_CREAT, 0644);
    MUST(ftruncate(file, BYTES) == 0);
    long *words = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, sharing, file, 0);
    MUST(words != MAP_FAILED && close(file) == 0);
    return words;
}

int main(void) {
    start_in_own_directory();
    long *kept = map("kept", MAP_SHARED), *quiet_at_first = map("quiet", MAP_SHARED);
    long *copy = map("unchanged", MAP_PRIVATE), *passing = NULL;
    int reader = open("kept", O_RDONLY);

#pragma resil loop keep(kept[0 : WORDS])
    for (int step = 0; step < STEPS; step++) {
        kept[0] += step;
        copy[WORDS - 1] += kept[0];
        if (step >= 6)
            quiet_at_first[step % 2 * 600] += step;
        if (step == 5)
            passing = map("passing", MAP_SHARED);
        if (passing)
            passing[3] = 2 * passing[3] + step;
        if (step == 9) {
            MUST(munmap(passing, BYTES) == 0);
            passing = NULL;
        }
        long in_file = 0;
        MUST(pread(reader, &in_file, sizeof in_file, 0) == sizeof in_file);
        SHOW(in_file);
        meet();
    }
    SHOW(copy[WORDS - 1]);
    SHOW(quiet_at_first[0] + quiet_at_first[600]);
    MPI_Finalize();
}
