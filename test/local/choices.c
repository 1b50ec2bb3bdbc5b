// Each rank hashes all that came out by chance, and tells its neighbour in every iteration. So a
// replay succeeds only if it makes the same choices, and the neighbour's hash ends up equal.
// RUN: pair gcc %s %t
// RUN: %alone 1 -n 4 --every 8 --kill 1@15 %t.plain %t
// RUN: %alone 0 -n 4 --every 8 --kill 0@13 %t.plain %t
// RUN: FileCheck %s < %t.out
// CHECK-COUNT-4: result agrees 1 forwards 1
#include "Inputs/counted.h"

#include <stdint.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

enum { RANKS = 4, OTHERS = RANKS - 1 };
enum { RECEIVE, ANY, SOME, TEST, PROBE, MATCHED, TELL };

static uint64_t history;
static long sum;
static int clocks_go_forwards = 1;

static void note(uint64_t choice) {
    history = history * 1000003 + choice;
}

// The senders come in another order each time.
static void send_to_all(int tag, const long *value, MPI_Request *sends) {
    usleep((unsigned)(history % 300));
    for (int i = 0; i < OTHERS; i++)
        MPI_Isend(value, 1, MPI_LONG, (own_rank() + 1 + i) % RANKS, tag, MPI_COMM_WORLD, &sends[i]);
}

static void post_all(int tag, long *values, MPI_Request *requests) {
    for (int i = 0; i < OTHERS; i++)
        MPI_Irecv(&values[i], 1, MPI_LONG, (own_rank() + 1 + i) % RANKS, tag, MPI_COMM_WORLD,
                  &requests[i]);
}

static int take_some(int tag, long *values, MPI_Request *requests, int taken) {
    int count = 1, indices[OTHERS] = {0}, found = 0;
    MPI_Status status;
    MPI_Message message;
    switch (tag) {
    case RECEIVE:
        MPI_Recv(&values[taken], 1, MPI_LONG, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &status);
        indices[0] = status.MPI_SOURCE;
        break;
    case ANY:
        MPI_Waitany(OTHERS, requests, indices, MPI_STATUS_IGNORE);
        break;
    case SOME:
        MPI_Waitsome(OTHERS, requests, &count, indices, MPI_STATUSES_IGNORE);
        break;
    case TEST:
        MPI_Test(&requests[taken], &count, MPI_STATUS_IGNORE);
        break;
    case PROBE:
        MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &count, &status);
        if (count)
            MPI_Recv(&values[taken], 1, MPI_LONG, indices[0] = status.MPI_SOURCE, tag,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        break;
    default:
        MPI_Improbe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &found, &message, &status);
        if ((count = found))
            MPI_Mrecv(&values[taken], 1, MPI_LONG, &message, &status);
        indices[0] = found ? status.MPI_SOURCE : 0;
    }
    note((uint64_t)count);
    for (int i = 0; i < count; i++)
        note((uint64_t)indices[i]);
    return count;
}

static void exchange(int tag, long value) {
    long values[OTHERS];
    MPI_Request sends[OTHERS], requests[OTHERS];
    if (tag == ANY || tag == SOME || tag == TEST)
        post_all(tag, values, requests);
    send_to_all(tag, &value, sends);
    for (int taken = 0; taken < OTHERS;)
        taken += take_some(tag, values, requests, taken);
    MPI_Waitall(OTHERS, sends, MPI_STATUSES_IGNORE);
    for (int i = 0; i < OTHERS; i++)
        sum += values[i];
}

static void ask_the_system(void) {
    static double last_time;
    static clock_t last_used;
    uint64_t entropy = 0;
    double now = MPI_Wtime();
    clock_t used = clock();
    clocks_go_forwards &= now >= last_time && used >= last_used;
    note((uint64_t)((last_time = now) * 1e9) + (uint64_t)(last_used = used));
    note((uint64_t)getrandom(&entropy, sizeof entropy, 0) + entropy);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int next = (own_rank() + 1) % RANKS, previous = (own_rank() + OTHERS) % RANKS;
    uint64_t told = 0, heard = 0, theirs;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        count_iteration(step);
        for (int tag = RECEIVE; tag < TELL; tag++)
            exchange(tag, step * own_rank() + tag);
        ask_the_system();
        MPI_Sendrecv(&history, 1, MPI_UINT64_T, next, TELL, &theirs, 1, MPI_UINT64_T, previous,
                     TELL, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        told = told * 31 + history;
        heard = heard * 31 + theirs;
    }
    MPI_Sendrecv_replace(&told, 1, MPI_UINT64_T, next, TELL, previous, TELL, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    printf("result agrees %d forwards %d\n", told == heard, clocks_go_forwards);
    return finish((double)sum);
}
