// A resume keeps what the program has set, and takes the rest from the new launch.
// RUN: rm -rf %t && mkdir %t && cd %t && resilcc -O2 -D_GNU_SOURCE %s -o app
// RUN: export RESIL_DIR=saved RESIL_EVERY=4 RESIL_EVENTS=events
// RUN: (umask 022 && OWN=first GIVEN=first RESIL_KILL=1@13 not timeout 60 mpirun -n 2 ./app)
// RUN: (umask 027 && OWN=second GIVEN=second timeout 60 mpirun -n 2 ./app) > out
//
// The checkpoint at 12 may not have reached the disk.
// RUN: from=$(sed -n 's/.*"event":"resume".*"iteration":\(8\|12\)}/\1/p' events | sed -n 1p)
// RUN: grep -x "result 0 $((from - 1)): set first 22" out
// RUN: grep -x "result 0 $from: set second 27" out
//
// What cannot come back is refused at a checkpoint.
// RUN: unset RESIL_DIR
// RUN: not timeout 60 resil run -n 2 --spares 1 ./app timer 2>&1 | \
// RUN:   FileCheck %s --check-prefix=TIMER
// TIMER: resil: a timer of the program's is tied to the id of a thread or a process
#include "Inputs/trace.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// A call of umask would make it the program's.
static unsigned mask_in_effect(void) {
    struct stat facts;
    char name[] = {(char)('a' + rank), '\0'};
    mkdir(name, 0777);
    stat(name, &facts);
    rmdir(name);
    return ~facts.st_mode & 0777;
}

int main(int argc, char **argv) {
    (void)argv;
    start();
    if (argc > 1) {
        clockid_t clock;
        timer_t timer;
        pthread_getcpuclockid(pthread_self(), &clock);
        timer_create(clock, NULL, &timer);
    }
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        if (step == KEPT)
            setenv("OWN", "set", 1);
        see(step, " %s %s %o", getenv("OWN"), getenv("GIVEN"), mask_in_effect());
        MPI_Barrier(MPI_COMM_WORLD);
    }
    finish();
}
