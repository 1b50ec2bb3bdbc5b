// A job that writes a line at each step, and behaves as the environment says:
//   FAIL=HOW   the last rank fails after the loop, by return, exit, handler, quit or destructor
//   NAMES=DIR  rank 0 keeps files and folders with Resil's names in DIR
//   GATE=FILE  it stays at step 10, where it goes on writing, until that file exists
//   STOP_IN=X  it rewrites the file there, and so looks it up each time
//   EARLY=1    a constructor writes a file
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int rank, size;

// getenv is asked after the loop, so each launch has its own answer.
static int fails_by(const char *how) {
    const char *chosen = getenv("FAIL");
    return rank == size - 1 && chosen && strcmp(chosen, how) == 0;
}

static void put(const char *path, const char *mode, int number) {
    FILE *file = fopen(path, mode);
    if (!file || fprintf(file, "%d\n", number) < 0 || fclose(file) != 0)
        abort();
}

__attribute__((constructor)) static void begin(void) {
    if (getenv("EARLY"))
        put("early", "w", (int)getpid());
}

static void say_goodbye(void) {
    if (rank == 0)
        put("steps", "a", -1);
    if (fails_by("handler"))
        exit(3);
    if (fails_by("quit"))
        _exit(3);
}

__attribute__((destructor)) static void end(void) {
    if (fails_by("destructor"))
        _exit(3);
}

// Checkpoint step / 4 + 1 has just been taken, so these are old, present and coming numbers.
static void make_names(const char *directory, int step) {
    const char *prefixes[] = {"checkpoint", "partial", "removed", "lender", "aside"};
    char path[256];
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        int number = step < 8 ? 40 + step : step / 2 - 3;
        snprintf(path, sizeof path, "%s/%s-%06d", directory, prefixes[i], number);
        if (number == 7) {
            put(path, "w", step);
            continue;
        }
        if (mkdir(path, 0700) != 0)
            abort();
        snprintf(path, sizeof path, "%s/%s-%06d/node-0", directory, prefixes[i], number);
        if (number != 8)
            put(path, "w", step);
    }
    snprintf(path, sizeof path, "%s/resil-job", directory);
    put(path, "a", step);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    atexit(say_goodbye);
#pragma resil loop
    for (int step = 0; step < 24; step++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0)
            put("steps", "a", step);
        if (rank == 0 && step % 2 && getenv("NAMES"))
            make_names(getenv("NAMES"), step);
        while (step == 10 && getenv("GATE") && access(getenv("GATE"), F_OK) != 0) {
            if (rank == size - 1)
                put("waiting", getenv("STOP_IN") ? "w" : "a", step);
            usleep(20000);
        }
    }
    MPI_Finalize();
    if (fails_by("exit"))
        exit(3);
    return fails_by("return") ? 3 : 0;
}
