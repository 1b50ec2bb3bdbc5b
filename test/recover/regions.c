// A region restarts from its top; a loop inside one resumes from its checkpoint; a loop inside a
// loop is plain code.
// RUN: survive --every 3 --kill 1@4 --kill 2@11 %t/loops %s
// RUN: FileCheck %s --check-prefix=LOOPS < %t/loops/gcc-O0.events
// LOOPS: "recovery"{{.*}}"iteration":3,
// LOOPS: "recovery"{{.*}}"iteration":10,
// RUN: survive --flags -DREGIONS_ONLY --kill 0@2 %t/regions %s
#include "../support/coupling.h"

#ifdef REGIONS_ONLY
#define LOOP
#else
#define LOOP _Pragma("resil loop")
#endif

static double smooth(double value) {
    LOOP for (int i = 0; i < 2; i++) value = couple(value);
    return value;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double value = 1;
    int entries = 0;
    for (int phase = 0; phase < 9; phase++) {
#pragma resil region
        {
            double local = couple(value + ++entries);
            LOOP for (int step = 0; step < 5; step++) local += smooth(local) / 4;
            value = couple(local);
            if (phase == 1)
                continue;
            if (phase == 4)
                break;
        }
        value += phase;
    }
    return finish(value + entries);
}
