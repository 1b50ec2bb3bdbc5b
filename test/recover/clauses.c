// Macros in clauses, _Pragma, skip and keep. The interval comes from the clause alone.
// RUN: survive --every '' %t %s
// RUN: FileCheck %s < %t/gcc-O3.events
// CHECK: "checkpoint"{{.*}}"iteration":0,"bytes":{{([0-9]{5,6})}},
// CHECK: "checkpoint"{{.*}}"iteration":7,"bytes":{{([0-9]{5,6})}},
// CHECK: "recovery"{{.*}}"iteration":7,
#include "../support/coupling.h"

#include <stdlib.h>
#include <sys/mman.h>

#define INTERVAL 7
#define SCRATCH (1 << 20)
#define MAPPED 1000
#define RESILIENT(clauses) _Pragma(#clauses)

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double *scratch = malloc(SCRATCH * sizeof *scratch), value = 0;
    double *mapped = mmap(NULL, MAPPED * sizeof *mapped, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    double *cursor = mapped;
    RESILIENT(resil loop name(main_loop) every(INTERVAL) skip(scratch [0:SCRATCH])
                  keep(mapped [0:MAPPED]))
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < SCRATCH; i++)
            scratch[i] = value + i;
        value = couple(scratch[step] + mapped[step / 2]);
        *cursor++ = value;
    }
    free(scratch);
    return finish(value + mapped[3]);
}
