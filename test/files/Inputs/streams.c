// The program of a stored sample, with open files and a set-up that acts on its directory. Its
// types and variables must never change.
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static FILE *commands;

static unsigned long read_number(FILE *file) {
    char line[32];
    return fgets(line, sizeof line, file) ? strtoul(line, NULL, 10) : 0;
}

int main(int argc, char **argv) {
    FILE *deck = fopen("deck", "r");
    if (!deck)
        return 1;
    unsigned long total = read_number(deck);
    fclose(deck);
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    FILE *child = popen("echo 17", "r");
    total += read_number(child);
    pclose(child);
    if (rank == 0 && access("output", F_OK) != 0)
        total += mkdir("output", 0777) == 0;
    MPI_Barrier(MPI_COMM_WORLD);
    commands = stdin;
    FILE *forcing = fopen("deck", "r");
    FILE *log = fopen(rank ? "output/log-1" : "output/log-0", "w");
    int raw = open(rank ? "output/raw-1" : "output/raw-0", O_WRONLY | O_CREAT | O_APPEND, 0666);
#pragma resil loop
    for (int step = 0; step < 20; step++) {
        total = 3 * total + read_number(forcing) + (rank == 0 ? read_number(commands) : 0);
        MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
        fprintf(log, "%lu\n", total);
        dprintf(raw, "%d %lu\n", step, total);
        FILE *lines = rank == 0 ? fopen("lines", "a") : NULL;
        if (lines) {
            fprintf(lines, "%lu\n", total);
            fclose(lines);
        }
    }
    fclose(forcing);
    fclose(log);
    close(raw);
    printf("result %d %lu\n", rank, total);
    return MPI_Finalize();
}
