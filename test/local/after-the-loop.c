// The survivors have left the loop, and do not run the code after it a second time.
// RUN: pair gcc %s %t
// RUN: mpirun -n 3 %t.plain 2>%t.err | sort > %t.expected
// RUN: for step in leave finalize; do rm -f %t.events && \
// RUN:   resil run -n 3 --spares 1 --recovery local --every 8 --kill-at 1@$step --events %t.events \
// RUN:     %t 2>%t.err | sort | diff - %t.expected && \
// RUN:   FileCheck %s --implicit-check-not global < %t.events && \
// RUN:   test "$(grep ' ran ' %t.err | sort | uniq -d | cut -d ' ' -f 2 | uniq)" = 1 || exit 1; done
// CHECK: "event":"kill"
// CHECK: "iteration":16,"role":"replacement","level":"local"
//
// The last spare is spent when rank 0 is in MPI_Finalize and rank 2 is not. All must end alike:
// the job is not finished until all have returned from main.
// RUN: timeout --foreground 30 resil run -n 3 --spares 1 --recovery local --every 8 \
// RUN:   --kill-at 1@leave --events %t.events %t %t.events 2>%t.err | grep '^not finished' | count 3
// RUN: FileCheck %s --implicit-check-not global < %t.events
#include "Inputs/counted.h"

#include <string.h>

static int is_finished(const char *events) {
    char line[512];
    int found = 0;
    FILE *file = fopen(events, "r");
    while (file && fgets(line, sizeof line, file))
        found |= strstr(line, "\"finish\"") != NULL;
    return !file || fclose(file) || found;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double x = own_rank(), start = MPI_Wtime(), seconds;
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        count_iteration(step);
        x = couple(x);
    }
    count_iteration(STEPS);
    if (argc > 1) {
        MPI_Sendrecv_replace(&x, 1, MPI_DOUBLE, own_rank() == 1 ? 2 : MPI_PROC_NULL, 1,
                             own_rank() == 2 ? 1 : MPI_PROC_NULL, 1, copy, MPI_STATUS_IGNORE);
        finish(x);
        return !is_finished(argv[1]) && puts("not finished") < 0;
    }
    MPI_Reduce(&(double){MPI_Wtime() - start}, &seconds, 1, MPI_DOUBLE, MPI_SUM, 0, copy);
    MPI_Comm_free(&copy);
    return finish(couple(x));
}
