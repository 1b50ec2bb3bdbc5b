// Monte Carlo transport around a ring. Each rank owns a stretch of length 1, in which particles
// drift, scatter, split and are absorbed. Splitting comes in waves, so the lists swell and dwindle.
//
//     particles [PARTICLES_PER_RANK [STEPS]]
#include "list.h"

#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEFT, RIGHT, DIRECTIONS };
enum { WAVE_STEPS = 24 };

static const double top_speed = 0.2;
static const double scatter_chance = 0.1;
static const double common_chance = 0.2;
static const double rare_chance = 1.0 / 30;

static struct {
    long splits;
    long absorptions;
    long crossings;
} tally;

static int positive_argument(int argc, char **argv, int position, int fallback) {
    if (position >= argc)
        return fallback;
    char *end;
    long value = strtol(argv[position], &end, 10);
    if (*end || value < 1 || value > INT_MAX / 64) {
        fputs("usage: particles [PARTICLES_PER_RANK [STEPS]], both positive\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    return (int)value;
}

static double random_velocity(void) {
    return top_speed * ((2 * drand48()) - 1);
}

static void collide(struct list *particles, int step) {
    int swelling = step % WAVE_STEPS < WAVE_STEPS / 2;
    double split_chance = swelling ? common_chance : 0;
    double absorb_chance = swelling ? rare_chance : 1 - (1 / (1 + common_chance - rare_chance));
    for (int i = particles->count - 1; i >= 0; i--) {
        double fate = drand48();
        if (fate < absorb_chance) {
            list_remove(particles, i);
            tally.absorptions++;
        } else if (fate < absorb_chance + split_chance) {
            list_add(particles, (struct particle){particles->items[i].position, random_velocity()});
            tally.splits++;
        } else if (fate < absorb_chance + split_chance + scatter_chance) {
            particles->items[i].velocity = random_velocity();
        }
    }
}

static void drift(struct list *particles, struct list leaving[DIRECTIONS]) {
    for (int i = particles->count - 1; i >= 0; i--) {
        struct particle *particle = &particles->items[i];
        particle->position += particle->velocity;
        if (particle->position >= 0 && particle->position < 1)
            continue;
        int direction = particle->position < 0 ? LEFT : RIGHT;
        particle->position += direction == LEFT ? 1 : -1;
        list_add(&leaving[direction], *particle);
        list_remove(particles, i);
        tally.crossings++;
    }
}

static void migrate(struct list *particles, const struct list leaving[DIRECTIONS],
                    const int neighbour[DIRECTIONS], MPI_Datatype particle_type) {
    MPI_Request sends[DIRECTIONS];
    for (int direction = 0; direction < DIRECTIONS; direction++)
        MPI_Isend(leaving[direction].items, leaving[direction].count, particle_type,
                  neighbour[direction], direction, MPI_COMM_WORLD, &sends[direction]);
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        int sender = neighbour[direction == LEFT ? RIGHT : LEFT], arriving;
        MPI_Status status;
        MPI_Probe(sender, direction, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, particle_type, &arriving);
        list_resize(particles, particles->count + arriving);
        MPI_Recv(&particles->items[particles->count - arriving], arriving, particle_type, sender,
                 direction, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(DIRECTIONS, sends, MPI_STATUSES_IGNORE);
}

static void print_results(const struct list *particles, int rank) {
    double moment = 0;
    for (int i = 0; i < particles->count; i++)
        moment += particles->items[i].position * particles->items[i].velocity;
    printf("result rank %d: %d particles, moment %.17g; %ld split, %ld absorbed, %ld crossed\n",
           rank, particles->count, moment, tally.splits, tally.absorptions, tally.crossings);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int initial_count = positive_argument(argc, argv, 1, 2000);
    int steps = positive_argument(argc, argv, 2, 100);

    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int neighbour[DIRECTIONS] = {(rank + ranks - 1) % ranks, (rank + 1) % ranks};
    MPI_Datatype particle_type;
    MPI_Type_contiguous(2, MPI_DOUBLE, &particle_type);
    MPI_Type_commit(&particle_type);

    srand48(rank + 1);
    struct list particles = {0};
    for (int i = 0; i < initial_count; i++) {
        double position = drand48();
        list_add(&particles, (struct particle){position, random_velocity()});
    }

#pragma resil loop
    for (int step = 0; step < steps; step++) {
        struct list leaving[DIRECTIONS] = {{0}, {0}};
        collide(&particles, step);
        drift(&particles, leaving);
        migrate(&particles, leaving, neighbour, particle_type);
        list_free(&leaving[LEFT]);
        list_free(&leaving[RIGHT]);
    }
    print_results(&particles, rank);

    list_free(&particles);
    MPI_Type_free(&particle_type);
    MPI_Finalize();
    return 0;
}
