// Set-up empties and removes its output, some of it before MPI_Init, and depends on the clock, on
// entropy and on standard input.
#include "../../support/coupling.h"

#include <stdlib.h>
#include <sys/random.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static FILE *earliest;

__attribute__((constructor)) static void open_earliest(void) {
    remove("appended");
    earliest = fopen("earliest", "w");
}

static double wall_seconds(void) {
    struct timeval now;
    gettimeofday(&now, NULL);
    return (double)now.tv_sec + 1e-6 * (double)now.tv_usec;
}

static int next_number(void) {
    char line[32];
    return own_rank() == 0 && fgets(line, sizeof line, stdin) ? atoi(line) : 0;
}

int main(int argc, char **argv) {
    FILE *early = fopen("early", "w");
    MPI_Init(&argc, &argv);
    unsigned token;
    char name[96];
    if (getrandom(&token, sizeof token, 0) != sizeof token || system("echo once >>shell") != 0)
        abort();
    snprintf(name, sizeof name, "named-%ld-%d-%u", (long)time(NULL), (int)getpid(), token);
    FILE *named = fopen(name, "w");
    // Here a replay would make another MPI call if the token were new.
    for (unsigned i = 0; i < token % 64; i++)
        MPI_Barrier(MPI_COMM_SELF);
    double value = next_number(), wall = wall_seconds(), steady = MPI_Wtime();
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        value = couple(value / 2 + next_number());
        FILE *appended = fopen("appended", "a");
        FILE *outputs[] = {earliest, early, named, appended};
        for (int i = 0; i < 4 && own_rank() == 0; i++)
            fprintf(outputs[i], "%d %a\n", step, value);
        fclose(appended);
    }
    double wall_passed = wall_seconds() - wall, steady_passed = MPI_Wtime() - steady;
    printf("result clocks %d\n",
           wall_passed > 0 && wall_passed < 600 && steady_passed > 0 && steady_passed < 600);
    fclose(named);
    rename(name, own_rank() ? "named-other" : "named");
    return finish(value);
}
