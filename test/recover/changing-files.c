// Files that the loop appends to, rewrites, updates in place, renames and removes.
// RUN: survive --opt -O2 --kill 1@10 --kill 0@15 %t %s
#include "../support/coupling.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *named(const char *stem, int number) {
    static char names[2][48];
    static int turn;
    snprintf(names[turn = !turn], sizeof *names, "%s-%d", stem, number);
    return names[turn];
}

static void append_line(const char *path, double value) {
    FILE *log = fopen(path, "a");
    fprintf(log, "%a\n", value);
    fclose(log);
}

static double read_number(const char *path) {
    double number = -1;
    FILE *file = fopen(path, "r");
    if (file && (fscanf(file, "%la", &number) != 1 || fclose(file) != 0))
        number = -2;
    return number;
}

static void replace_with(const char *path, double value) {
    FILE *file = fopen(path, "w");
    fprintf(file, "%a\n", value);
    fclose(file);
}

static double add_in_place(int fd, off_t place, double value) {
    double sum = 0;
    if (pread(fd, &sum, sizeof sum, place) < 0)
        return -1;
    sum += value;
    return pwrite(fd, &sum, sizeof sum, place) == sizeof sum ? sum : -2;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = own_rank(), sums = open(named("sums", rank), O_RDWR | O_CREAT, 0600);
    double value = rank;
    append_line(named("log", rank), value);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        // The neighbour wrote this file in the iteration before.
        value = couple(value / 2 + read_number(named("state", (rank + 1) % rank_count())) / 4);
        replace_with(named("state", rank), value);
        append_line(named("log", rank), value);
        if (step > 8)
            append_line(named("late-log", rank), value);
        value += add_in_place(sums, step % 3 * (off_t)sizeof value, value) / 64;

        rename(named("latest", rank), named("older", rank));
        replace_with(named("draft", rank), value + read_number(named("older", rank)));
        rename(named("draft", rank), named("latest", rank));
        if (rank == 0)
            value += mkdir(named("folder", step), 0700) + rmdir(named("folder", step - 3));
        if (step % rank_count() == rank)
            append_line("shared-log", value);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    close(sums);
    return finish(value);
}
