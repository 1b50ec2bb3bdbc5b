// usage: PROGRAM SEED RUN_DIRECTORY, in RUN_DIRECTORY/files
#include "../../../support/raw_calls.h"
#include "operations.h"

#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int rank = -1, step = -1;
static unsigned long hash = 1;
static long result_count;
static int uses_shared = 1;
static char run_directory[LONGEST_PATH / 2];

static unsigned long mixed(unsigned long sum, unsigned long value) {
    sum = (sum ^ value) * 0x9e3779b97f4a7c15;
    return sum ^ sum >> 29;
}

// The trace lets the judge name the first wrong result.
long note(long result, const char *function, int line) {
    int error = errno;
    long value = result == -1 ? -error : result;
    hash = mixed(hash + 1, value);
    char path[LONGEST_PATH], entry[200];
    snprintf(path, sizeof path, "%s/trace", run_directory);
    raw_append(path, entry,
               snprintf(entry, sizeof entry, "rank %d, result %ld: %ld in step %d, %s:%d\n", rank,
                        result_count++, value, step, function, line));
    errno = error;
    return result;
}

int note_success(int result, const char *function, int line) {
    note(result < 0 ? -1 : 0, function, line);
    return result;
}

long digest(const void *bytes, long count) {
    unsigned long sum = 1;
    for (long done = 0; done < count; done += 8) {
        unsigned long word = 0;
        memcpy(&word, (const char *)bytes + done, count - done < 8 ? count - done : 8);
        sum = mixed(sum, word);
    }
    return sum >> 1;
}

// It depends on all results so far, so that a wrong one also shows in the files.
const char *text(int length) {
    static char letters[LONGEST_TEXT + 1];
    for (int i = 0; i < length; i++)
        letters[i] = i % 23 == 22 ? '\n' : 'a' + ((hash >> i % 50) + i / 50) % 26;
    letters[length] = 0;
    return letters;
}

static char *next_path(void) {
    static char paths[8][LONGEST_PATH];
    static unsigned turn;
    return paths[turn++ % 8];
}

const char *job_path(const char *name) {
    char *path = next_path();
    snprintf(path, LONGEST_PATH, "%s/files/%s", run_directory, name);
    return path;
}

const char *path_of(const char *name) {
    if (!uses_shared)
        return name;
    char *path = next_path();
    snprintf(path, LONGEST_PATH, "%s/files/shared/names/%s", run_directory, name);
    return path;
}

const char *private_path(const char *kind, int index) {
    char name[100];
    snprintf(name, sizeof name, "rank%d/private/%s%d", rank, kind, index);
    return job_path(name);
}

int index_of(int slot) {
    return uses_shared * SLOTS + slot;
}

int begin_turn(int owner) {
    MPI_Barrier(MPI_COMM_WORLD);
    uses_shared = 1;
    return owner % 2 == rank;
}

void end_turn(void) {
    uses_shared = 0;
    MPI_Barrier(MPI_COMM_WORLD);
}

void die_once(void) {
    char marker[LONGEST_PATH];
    snprintf(marker, sizeof marker, "%s/died", run_directory);
    if (raw_is_first_to_mark(marker))
        raw_die();
}

void op_exchange(void) {
    unsigned long other;
    MPI_Sendrecv(&hash, 1, MPI_UNSIGNED_LONG, 1 - rank, 0, &other, 1, MPI_UNSIGNED_LONG, 1 - rank,
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    NOTE(other >> 1);
}

// The results so far choose the MPI calls. A replay's own hash counts too, though the sum is
// logged.
void op_steer(void) {
    unsigned long sum, words[4] = {hash, 1, 2, 3};
    for (unsigned long i = 0; i < hash % 3; i++)
        MPI_Barrier(MPI_COMM_SELF);
    MPI_Allreduce(&hash, &sum, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
    for (unsigned long i = 0; i < sum % 3; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    int count = 1 + hash % 4;
    MPI_Status status;
    unsigned long received[4];
    MPI_Sendrecv(words, count, MPI_UNSIGNED_LONG, 1 - rank, hash % 1000, received, 4,
                 MPI_UNSIGNED_LONG, 1 - rank, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    NOTE(status.MPI_TAG);
    NOTE(received[0] >> 1);
}

// A rank prints less than one buffer in all, so the ranks' lines are never cut into each other.
void op_print(int flushes) {
    static int lines;
    if (lines++ < 100)
        printf("rank %d: %d %016lx\n", rank, step, hash);
    if (flushes)
        fflush(stdout);
}

static void close_what_would_race_at_exit(void) {
    for (int owner = 0; owner < 2; owner++) {
        if (begin_turn(owner)) {
            close_children();
            close_temporary_names();
            close_streams();
        }
        end_turn();
    }
    close_children();
    close_temporary_names();
}

int main(int argc, char **argv) {
    int chosen = 0;
    while (programs[chosen].seed != atoi(argv[1]))
        chosen++;
    snprintf(run_directory, sizeof run_directory, "%s", argv[2]);
    programs[chosen].before_init();

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    uses_shared = 0;
    srand(rank + 1);
    srand48(rank + 1);
    NOTE(chdir(rank ? "rank1/names" : "rank0/names"));
    programs[chosen].set_up();
    op_steer();

    int steps = programs[chosen].steps;
#pragma resil loop
    for (int i = 0; i < steps; i++) {
        step = i;
        programs[chosen].iteration();
        op_exchange();
        op_print(i % 2);
    }

    step = steps;
    programs[chosen].after_loop();
    close_what_would_race_at_exit();
    note_process_state();
    op_exchange();
    op_print(0);
    MPI_Finalize();
    return 0;
}
