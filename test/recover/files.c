// Open files keep their position, a replay writes nothing, and standard input outlives rank 0.
// RUN: rm -rf %t && mkdir -p %t/plain %t/killed && cd %t && seq 1000 > numbers
// RUN: mpicc %s -o plain/program && resilcc %s -o killed/program
// RUN: cd %t/plain && mpirun -n 3 ./program < ../numbers | sort > out
// RUN: cd %t/killed && resil run -n 3 --spares 2 --every 4 --kill 0@6 --kill 1@14 \
// RUN:   --events ../events ./program < ../numbers | sort > out
// RUN: diff -r -x program %t/plain %t/killed
// RUN: awk -v ranks=3 -v kills='0@6 1@14' -f %S/../support/check-events.awk %t/events
#include "../support/coupling.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int next_number(FILE *file) {
    char line[32];
    if (!fgets(line, sizeof line, file))
        abort();
    return atoi(line);
}

static const char *own_name(const char *stem) {
    static char name[32];
    snprintf(name, sizeof name, "%s.%d", stem, own_rank());
    return name;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    FILE *numbers = fopen("../numbers", "r"), *log = fopen(own_name("log"), "w"), *late = NULL;
    int raw = open(own_name("raw"), O_WRONLY | O_CREAT | O_EXCL, 0644);
    double value = own_rank() ? 0 : next_number(stdin);
    printf("rank %d is set up\n", own_rank());
    fprintf(log, "header\n");
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        value = couple(value + next_number(numbers) + (own_rank() ? 0 : next_number(stdin)));
        fprintf(log, "%d %a\n", step, value);
        if (step == 2)
            late = fopen(own_name("late"), "a");
        if (late)
            fprintf(late, "%d\n", step);
        if (write(raw, &value, sizeof value) != sizeof value)
            abort();
    }
    return finish(value) || fclose(log) || fclose(late) || fclose(numbers) || close(raw);
}
