// The ways in which a checkpoint gets to the partner. Each iteration changes all of 20 MB, and
// rewrites one file and appends to another.
// RUN: pair gcc %s %t
// DEFINE: %{run} = resil run -n 2 --spares 1 --every 4 --recovery global --events %t.events
// DEFINE: %{as_plain} = diff %t.plain.files/0 0 && diff %t.plain.files/1 1 && diff %t.plain.files/log1 log1
// DEFINE: %{fresh} = rm -rf %t.files && mkdir %t.files && cd %t.files

// So much overlaps with no flag. Rank 1 dies once the checkpoint of iteration 8 has arrived.
// RUN: same-result -n 2 --kill 1@11 %t.plain %t patient
// RUN: FileCheck %s --check-prefix=ARRIVED < %t.events
// ARRIVED: "checkpoint"{{.*}}"iteration":0,{{.*}}"transfer":"wait"
// ARRIVED: "checkpoint"{{.*}}"iteration":8,{{.*}}"transfer":"overlap"
// ARRIVED: "event":"transfer"{{.*}}"iteration":8,
// ARRIVED: "recovery"{{.*}}"iteration":8,

// It dies while that is under way, so the job and its files go back to the one before.
// RUN: %{fresh} && %{run} --kill-at 1@transfer:3 %t > %t.out && %{as_plain}
// RUN: diff <(sort %t.plain.out) <(sort %t.out)
// RUN: FileCheck %s --check-prefix=UNDER-WAY < %t.events
// UNDER-WAY: "kill"{{.*}}"step":"transfer"
// UNDER-WAY: "recovery"{{.*}}"iteration":4,

// A lean transfer needs three images. When rank 1 dies, the partner has all of its new one.
// RUN: %{fresh} && %{run} --transfer lean --kill-at 1@overwrite:4 %t > %t.out 2> %t.err
// RUN: diff <(sort %t.plain.out) <(sort %t.out) && %{as_plain}
// RUN: grep '"recovery".*"iteration":12,' %t.events | count 2
// RUN: grep 'rank 0 has 3 images' %t.err

// If a thread never leaves the state alone, the job takes a fourth.
// RUN: env RESIL_TRANSFER=lean same-result -n 2 --kill 1@14 %t.plain %t restless
// RUN: grep 'a thread changes the state during checkpoints' %t.err | count 1
// RUN: grep '"iteration":12,.*"transfer":"wait"' %t.events

// An image that has been damaged in memory is not restored.
// RUN: %{fresh} && not %{run} --retries 0 --transfer wait --kill 1@10 %t scribble 2> %t.err
// RUN: FileCheck %s --check-prefix=DAMAGED < %t.err
// DAMAGED: the checkpoint of rank {{[01]}} in memory fails its checksum
#define _GNU_SOURCE
#include "../support/coupling.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { BYTES = 20 << 20, CELLS = BYTES / sizeof(double) };

static const char label[] = "a label that only images hold";
static char copied_label[sizeof label];
static volatile uint64_t ticks[1024];

// It sleeps in a call in which Resil does not hold it.
static void *tick(void *unused) {
    for (;; ticks[0]++)
        pselect(0, NULL, NULL, NULL, &(struct timespec){.tv_nsec = 100000}, NULL);
    return unused;
}

// Changes the label wherever large anonymous memory holds it.
static void scribble(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[4096]; fgets(line, sizeof line, maps);) {
        char *rest, *start = (char *)strtoul(line, &rest, 16);
        size_t size = (size_t)((char *)strtoul(rest + 1, NULL, 16) - start);
        if (size < BYTES || !strstr(line, " rw-p ") || strchr(line, '/'))
            continue;
        for (char *found; (found = memmem(start, size, label, sizeof label));)
            *found = 'A';
    }
    fclose(maps);
}

static void write_value(const char *prefix, const char *mode, double x) {
    char name[32];
    snprintf(name, sizeof name, "%s%d", prefix, own_rank());
    FILE *file = fopen(name, mode);
    fprintf(file, "%a\n", x);
    fclose(file);
}

static long peak_bytes(void) {
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    return used.ru_maxrss * 1024;
}

// The ranks go on calling MPI until rank 0 has reported the end of the transfer.
static void await_transfer(void) {
    const char *path = getenv("RESIL_EVENTS");
    for (int has_arrived = !path; !has_arrived;) {
        FILE *events = fopen(path, "r");
        for (char line[512]; fgets(line, sizeof line, events);)
            has_arrived |=
                strstr(line, "\"event\":\"transfer\"") && strstr(line, "\"iteration\":8,");
        fclose(events);
        MPI_Allreduce(MPI_IN_PLACE, &has_arrived, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    const char *variant = argc > 1 ? argv[1] : "";
    double *cells = malloc(BYTES), x = own_rank();
    for (int i = 0; i < CELLS; i++)
        cells[i] = i;
    memcpy(copied_label, label, sizeof label);
    pthread_t thread;
    if (strcmp(variant, "restless") == 0)
        pthread_create(&thread, NULL, tick, NULL);
    long before = peak_bytes();
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        write_value("", "w", x);
        write_value("log", "a", x);
        x = couple(x + cells[(long)step * 99991 % CELLS] / CELLS);
        for (int i = 0; i < CELLS; i += 512)
            cells[i] += x;
        if (step == 9 && strcmp(variant, "scribble") == 0)
            scribble();
        if (step == 9 && strcmp(variant, "patient") == 0)
            await_transfer();
    }
    fprintf(stderr, "rank %d has %ld images\n", own_rank(),
            (peak_bytes() - before + BYTES / 2) / BYTES);
    for (int i = 0; i < CELLS; i++)
        x += cells[i] / CELLS;
    free(cells);
    return finish(x + copied_label[0]);
}
