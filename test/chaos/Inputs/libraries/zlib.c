// A compressed file that stays open. MPI loads zlib too.
#include "steps.h"

#include <zlib.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    gzFile file = gzopen(own_file("gz"), "w");
    double level = own_rank();
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        level = 0.9 * mean(level) + own_rank();
        for (int i = 0; i < 2000; i++)
            MUST(gzprintf(file, "%d %.12g\n", step, level * i) > 0);
    }
    MUST(gzclose(file) == Z_OK);
    print_result(&level, sizeof level);
    return MPI_Finalize();
}
