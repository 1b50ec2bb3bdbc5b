// The workloads of costs.py. Each prints lines of a name and a number, the median of its rounds.
// The plain build does by hand what Resil does at the head of the loop.
//
//     costs array MEGABYTES PERCENT_CHANGED | list BLOCKS | ping-pong | malloc
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

// The first rounds touch the copies for the first time, and are left out.
enum { WARM_UP = 3, ROUNDS = 5 };

struct series {
    double seconds[WARM_UP + ROUNDS];
    int count;
};

struct node {
    struct node *next;
    double values[3];
};

static int rank;

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double together(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

static void add(struct series *series, double start) {
    series->seconds[series->count++] = together() - start;
}

static void add_greatest(struct series *series, double seconds) {
    MPI_Allreduce(&seconds, &series->seconds[series->count++], 1, MPI_DOUBLE, MPI_MAX,
                  MPI_COMM_WORLD);
}

// Half a second of work with an MPI call every millisecond, during which a transfer goes on.
// Returns the time in those calls.
static double work_and_call(void) {
    double in_calls = 0;
    for (int i = 0; i < 500; i++) {
        double start = MPI_Wtime();
        in_calls += together() - start;
        for (start = MPI_Wtime(); MPI_Wtime() < start + 1e-3;)
            continue;
    }
    return in_calls;
}

// The pause is the time at the head. The commit also has what the MPI calls after it lose.
struct checkpoints {
    struct series pauses, commits;
};

static void add_checkpoint(struct checkpoints *times, double start) {
    double pause = MPI_Wtime() - start;
    add_greatest(&times->commits, pause + (getenv("COSTS_WRITE") ? 0 : work_and_call()));
    add_greatest(&times->pauses, pause);
}

static void print(const char *name, struct series *series) {
    qsort(series->seconds + WARM_UP, ROUNDS, sizeof(double), ascending);
    if (rank == 0)
        printf("%s %g\n", name, series->seconds[WARM_UP + ROUNDS / 2]);
}

static void *checked(void *block) {
    if (!block)
        MPI_Abort(MPI_COMM_WORLD, 2);
    return block;
}

#ifndef _RESIL
static void send_to_partner(const void *out, void *in, size_t size) {
    int agreed = 1;
    MPI_Sendrecv(out, (int)size, MPI_BYTE, !rank, 0, in, (int)size, MPI_BYTE, !rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &agreed, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
}

static void write_durably(const void *bytes, size_t size) {
    int fd = open(rank ? "bare1" : "bare0", O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (fd < 0 || write(fd, bytes, size) != (ssize_t)size || fsync(fd) != 0 || close(fd) != 0)
        MPI_Abort(MPI_COMM_WORLD, 2);
}

static void measure_parts(const void *state, void *own, void *held, size_t size) {
    struct series copying = {0}, sending = {0}, writing = {0};
    for (int round = 0; round < WARM_UP + ROUNDS; round++) {
        double start = together();
        memcpy(own, state, size);
        add(&copying, start);
        start = together();
        send_to_partner(own, held, size);
        add(&sending, start);
        start = together();
        if (getenv("COSTS_WRITE"))
            write_durably(own, size);
        add(&writing, start);
        unlink(rank ? "bare1" : "bare0");
    }
    print("memcpy", &copying);
    print("transfer", &sending);
    print("write", &writing);
}
#endif

static double peak_memory(void) {
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    return 1024.0 * (double)used.ru_maxrss;
}

// Called in the last round: leaving a loop outside main takes one more image.
static void print_checkpoints(struct checkpoints *times, double memory_before) {
    print("pause", &times->pauses);
    print("checkpoint", &times->commits);
    if (rank == 0)
        printf("memory %g\nextra %g\n", peak_memory(), peak_memory() - memory_before);
}

static void run_array(size_t size, size_t percent) {
    size_t count = size / sizeof(double);
    double *state = checked(malloc(size)), start = 0;
    for (size_t i = 0; i < count; i++)
        state[i] = (double)(i + (size_t)rank);
    struct checkpoints times = {0};
    double memory = peak_memory();
#ifndef _RESIL
    void *own = checked(malloc(size)), *held = checked(malloc(size));
#endif
#pragma resil loop
    for (int round = 0; round <= WARM_UP + ROUNDS; round++) {
#ifndef _RESIL
        memcpy(own, state, size);
        send_to_partner(own, held, size);
#endif
        if (round)
            add_checkpoint(&times, start);
        if (round == WARM_UP + ROUNDS)
            print_checkpoints(&times, memory);
        for (size_t i = count / 3; i < count / 3 + count * percent / 100; i++)
            state[i % count] += 1;
        // Leaves a background write its time.
        if (getenv("COSTS_WRITE"))
            sleep(3);
        start = together();
    }
#ifndef _RESIL
    measure_parts(state, own, held, size);
#endif
}

static void run_list(size_t blocks) {
    struct node *first = NULL;
    for (size_t i = 0; i < blocks; i++) {
        struct node *node = checked(malloc(sizeof *node));
        *node = (struct node){first, {(double)i}};
        first = node;
    }
    struct checkpoints times = {0};
    double memory = peak_memory();
    double start = 0;
#ifndef _RESIL
    struct node *own = checked(malloc(blocks * sizeof *own));
#endif
#pragma resil loop
    for (int round = 0; round <= WARM_UP + ROUNDS; round++) {
#ifndef _RESIL
        struct node *end = own;
        for (const struct node *node = first; node; node = node->next)
            *end++ = *node;
        __asm__ volatile("" : : "r"(own) : "memory");
#endif
        if (round)
            add_checkpoint(&times, start);
        if (round == WARM_UP + ROUNDS)
            print_checkpoints(&times, memory);
        for (struct node *node = first; node; node = node->next)
            node->values[1] += 1;
        start = together();
    }
}

static void ping_pong(void) {
    double value = 0;
    for (int i = 0; i < 50000; i++) {
        if (rank == 0)
            MPI_Send(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(&value, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
}

static void allocate_and_free(void) {
    enum { LIVE = 64 };
    double *blocks[LIVE] = {0};
    for (size_t i = 0; i < 3000000; i++) {
        free(blocks[i % LIVE]);
        blocks[i % LIVE] = malloc((2 + i % 29) * sizeof(double));
        __asm__ volatile("" : : "r"(blocks[i % LIVE]) : "memory");
    }
    for (int i = 0; i < LIVE; i++)
        free(blocks[i]);
}

static void run_calls(void (*calls)(void)) {
    struct series times = {0};
#pragma resil loop
    for (int round = 0; round < WARM_UP + ROUNDS; round++) {
        double start = together();
        calls();
        add(&times, start);
    }
    print("calls", &times);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc == 4 && strcmp(argv[1], "array") == 0)
        run_array(strtoul(argv[2], NULL, 10) << 20, strtoul(argv[3], NULL, 10));
    else if (argc == 3 && strcmp(argv[1], "list") == 0)
        run_list(strtoul(argv[2], NULL, 10));
    else if (argc == 2)
        run_calls(strcmp(argv[1], "malloc") == 0 ? allocate_and_free : ping_pong);
    else
        MPI_Abort(MPI_COMM_WORLD, 2);
    return MPI_Finalize();
}
