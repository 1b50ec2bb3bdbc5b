// A replay that departs from the first run is found out, and all ranks go back. The program asks
// the kernel itself which process it is, which no log holds, and acts on that in several ways.
// RUN: pair gcc %s %t
// DEFINE: %{falls} = same-result --recovery local --expect global --every 8 --kill 1@14 %t.plain %t
//
// RUN: env -u RESIL_QUIET %{falls} message && FileCheck %s --check-prefix=MESSAGE < %t.events
// MESSAGE: "role":"replacement","level":"local"
// MESSAGE: "event":"fallback"{{.*}}"differs":true{{.*}}rank 1 sent another message with tag 5
// RUN: grep 'resil: all ranks go back to the checkpoint: in the replay' %t.err | count 1
// RUN: grep 'resil: the replay differed.*resil verify' %t.err | count 1
// RUN: grep 'resil: 1 replay differed from the first run.*resil verify' %t.err
//
// RUN: %{falls} reduction && FileCheck %s --check-prefix=REDUCTION < %t.events
// REDUCTION: "event":"fallback"{{.*}}a collective gave rank 0 another result
//
// A clock reading has the partner sent the inputs so far, so the replay finds this out itself.
// RUN: %{falls} input && FileCheck %s --check-prefix=INPUT < %t.events
// INPUT: "event":"fallback"{{.*}}rank 1 gave MPI_Reduce another input
//
// Every message with tag 5 is as before, but one with another tag has come between them.
// RUN: %{falls} tag && FileCheck %s --check-prefix=MESSAGE < %t.events
//
// RUN: %{falls} silence && FileCheck %s --check-prefix=SILENCE < %t.events
// SILENCE: "event":"fallback"{{.*}}rank 1 did not send all that it had
//
// RUN: %{falls} test && FileCheck %s --check-prefix=TEST < %t.events
// TEST: "event":"fallback"{{.*}}rank 1 came to a choice that its partner had not heard of
// That is a gap in the log, and no evidence against the program.
// RUN: not grep 'resil verify' %t.err
//
// The replay waits for a message that the survivors never sent.
// RUN: env RESIL_REPAIR_LIMIT=3s %{falls} wait && FileCheck %s --check-prefix=WAIT < %t.events
// WAIT: "event":"fallback"{{.*}}the replay has stood still
//
// The survivors give up first, and the receive that they thereby break must not get the blame.
// RUN: env RESIL_REPAIR_LIMIT=3s same-result --recovery local --expect global --every 8 \
// RUN:   --kill 0@14 %t.plain %t late && FileCheck %s --check-prefix=WAIT < %t.events
#include "Inputs/counted.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is(const char *way, const char *name) {
    return strcmp(way, name) == 0;
}

// Rank 1 talks to rank 0, which would serve it whether or not it is odd. "late" swaps them.
static void talk(const char *way, int step, int is_odd) {
    MPI_Comm world = MPI_COMM_WORLD;
    int value = is_odd, unused;
    int is_late = is(way, "late"), talker = is_late ? 0 : 1, server = 1 - talker;
    MPI_Status status;
    if (is(way, "input"))
        MPI_Wtime();
    if (is(way, "reduction") || is(way, "input")) {
        MPI_Reduce(&value, &unused, 1, MPI_INT, MPI_SUM, 0, world);
    } else if (is(way, "silence")) {
        // Otherwise rank 2 could still be in the last commit when rank 1 dies.
        if (step == 9)
            MPI_Barrier(world);
        if (own_rank() == 1 && step == 10 && !is_odd)
            MPI_Ssend(&value, 1, MPI_INT, 0, 5, world);
        else if (own_rank() == 1 && step == 10)
            MPI_Send(&value, 1, MPI_INT, 0, 6, world);
        else if (own_rank() == 0 && step == 10)
            MPI_Recv(&value, 1, MPI_INT, 1, MPI_ANY_TAG, world, &status);
    } else if (own_rank() == talker) {
        if (is_odd && is(way, "test"))
            MPI_Iprobe(server, 9, world, &unused, MPI_STATUS_IGNORE);
        if (is_odd && is_late)
            sleep(1);
        value &= is(way, "message");
        int tag = is_odd && is(way, "tag") ? 6 : is_odd && (is(way, "wait") || is_late) ? 7 : 5;
        MPI_Send(&value, 1, MPI_INT, server, tag, world);
        if (tag == 7)
            MPI_Recv(&unused, 1, MPI_INT, server, 8, world, MPI_STATUS_IGNORE);
    } else if (own_rank() == server) {
        MPI_Recv(&value, 1, MPI_INT, talker, MPI_ANY_TAG, world, &status);
        if (status.MPI_TAG == 7)
            MPI_Send(&value, 1, MPI_INT, talker, 8, world);
    }
}

// The last spare is spent by then, and the rollback must still take back what the replay has added.
static void append_to_own_file(int step) {
    char name[32];
    snprintf(name, sizeof name, "steps%d", own_rank());
    FILE *file = fopen(name, "a");
    if (!file || fprintf(file, "%d\n", step) < 0 || fclose(file))
        MPI_Abort(MPI_COMM_WORLD, 3);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    long first_process = 0;
    double x = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        if (step == 0)
            first_process = syscall(SYS_getpid);
        x = is(argv[1], "silence") ? x + 1 : couple(x);
        append_to_own_file(step);
        talk(argv[1], step, step == 10 && syscall(SYS_getpid) != first_process);
    }
    return finish(x);
}
