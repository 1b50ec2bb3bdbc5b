// A rank's own files are taken back alone. If it shares one that has changed, all ranks go back.
// RUN: pair gcc %s %t
// RUN: %alone 1 --every 8 --kill 1@14 %t.plain %t
// A replay of set-up reads what the first did, whatever has become of the file.
// RUN: env WAY=set-up %alone 1 --every 8 --kill 1@14 %t.plain %t
// RUN: for way in reads appends directory; do \
// RUN:   env WAY=$way same-result --recovery local --expect global --every 8 --kill 1@14 %t.plain %t && \
// RUN:   grep '"event":"fallback".*ranks 1 and . share a file' %t.events || exit 1; done
#include "Inputs/counted.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int is_way(const char *name) {
    const char *way = getenv("WAY");
    return way && strcmp(way, name) == 0;
}

static void write_to(const char *path, const char *mode, double value) {
    FILE *file = fopen(path, mode);
    if (!file || fprintf(file, "%a\n", value) < 0 || fclose(file))
        abort();
}

static double read_from(const char *path) {
    char line[64];
    FILE *file = fopen(path, "r");
    if (!file || !fgets(line, sizeof line, file) || fclose(file))
        abort();
    return strtod(line, NULL);
}

// What rank 1 reads here it sends to no one, so no checksum would show a newer value.
static double share(int step, double x) {
    char name[32];
    double read = 0;
    if (own_rank() == 0 && (is_way("reads") || is_way("appends")))
        write_to("shared", is_way("reads") ? "w" : "a", x);
    if (own_rank() == 0 && is_way("set-up") && step == 10)
        write_to("input", "w", x);
    snprintf(name, sizeof name, "step%d", step);
    if (own_rank() == 1 && is_way("directory") && mkdir(name, 0700) != 0)
        abort();
    MPI_Barrier(MPI_COMM_WORLD);
    if (own_rank() == 1 && is_way("reads"))
        read = read_from("./shared");
    if (own_rank() == 1 && is_way("appends"))
        write_to("shared", "a", x);
    snprintf(name, sizeof name, "step%d/part", step);
    if (own_rank() == 2 && is_way("directory"))
        write_to(name, "w", x);
    return read;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    if (own_rank() == 0)
        write_to("input", "w", 1.5);
    MPI_Barrier(MPI_COMM_WORLD);
    char name[32];
    snprintf(name, sizeof name, "log%d", own_rank());
    FILE *log = fopen(name, "w");
    snprintf(name, sizeof name, "latest%d", own_rank());
    double x = read_from("input"), kept = 0;
    write_to(name, "w", x);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        count_iteration(step);
        x = couple(read_from(name));
        write_to(name, "w", x);
        fprintf(log, "%d %a\n", step, x);
        fflush(log);
        kept += share(step, x);
    }
    return fclose(log) || finish(x + kept);
}
