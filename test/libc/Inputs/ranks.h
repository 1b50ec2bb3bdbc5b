// What the programs of test/support/all-levels share.
#pragma once

#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STEPS = 15 };

static int rank;

#define MUST(condition)                                                                            \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s: %m\n", __FILE__, __LINE__, #condition);                    \
            MPI_Abort(MPI_COMM_WORLD, 9);                                                          \
        }                                                                                          \
    } while (0)

// Prints a value for the comparison with the plain build.
#define SHOW(value) printf("rank %d %s = %ld\n", rank, #value, (long)(value))

static inline void start(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    setvbuf(stdout, NULL, _IOLBF, 0);
}

// Ranks that share no file can be recovered alone.
static inline void start_in_own_directory(void) {
    start();
    const char *name = rank ? "one" : "zero";
    mkdir(name, 0755);
    MUST(chdir(name) == 0);
}

static inline void meet(void) {
    MPI_Barrier(MPI_COMM_WORLD);
}

static inline void put(const char *path, const char *mode, long value) {
    FILE *file = fopen(path, mode);
    MUST(file && fprintf(file, "%ld\n", value) > 0 && fclose(file) == 0);
}

// The sum of the numbers that are left in a stream.
static inline long sum_of_rest(FILE *file) {
    long sum = 0, value = 0;
    while (fscanf(file, "%ld", &value) == 1)
        sum += value;
    return sum;
}

// Returns -1 if the file is absent.
static inline long sum_of(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file)
        return -1;
    long sum = sum_of_rest(file);
    fclose(file);
    return sum;
}

static inline long size_of(const char *path) {
    struct stat status;
    return stat(path, &status) ? -1 : status.st_size;
}
