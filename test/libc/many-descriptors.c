// Each of 400 descriptors comes back under its number, at a low limit and at the usual one.
// RUN: (ulimit -n 512 && all-levels %t/512 %s)
// RUN: (ulimit -n 1024 && all-levels %t/1024 %s)
#include "Inputs/ranks.h"

enum { FILES = 400 };

static int create(int index) {
    char name[16];
    snprintf(name, sizeof name, "%d", index);
    int file = open(name, O_WRONLY | O_CREAT | O_EXCL, 0644);
    MUST(file >= 0);
    return file;
}

int main(void) {
    start_in_own_directory();
    int files[FILES], count = 0, wanted = rank ? FILES : 20;
    for (; count < 10; count++)
        files[count] = create(count);

#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        for (; count < wanted && count < 100 * step; count++)
            files[count] = create(count);
        for (int i = 0; i < count; i++)
            MUST(dprintf(files[i], "%d %d\n", i, step) > 0);
        meet();
    }
    SHOW(count);
    MPI_Finalize();
}
