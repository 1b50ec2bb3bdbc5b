// What a member costs: the time to start and to end, processor time while idle, and memory.
// All traffic stays on loopback, between sockets of this process.
#include "../unit/expect.h"

#include <resil_group.h>

#include <malloc.h>
#include <time.h>
#include <unistd.h>

enum { RUNS = 101, IDLERS = 8, IDLE_SECONDS = 10, CROWD = 10000 };

static unsigned char key[RESIL_GROUP_KEY_SIZE];

static double seconds_of(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static struct resil_group *open_member(uint64_t id, double period) {
    struct resil_group_options options = {
        .id = id, .key = key, .address = "127.0.0.1", .period = period};
    struct resil_group *group = resil_group_open(&options, NULL, 0);
    EXPECT(group);
    return group;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The other members are all one socket that nobody reads.
static void measure_life(size_t size) {
    struct resil_group *sink = open_member(0, 1);
    struct resil_group_card *cards = calloc(size, sizeof *cards);
    EXPECT(cards);
    for (size_t i = 0; i < size - 1; i++) {
        cards[i] = resil_group_card(sink);
        cards[i].id = i + 1;
    }
    double starts[RUNS], ends[RUNS];
    size_t bytes = 0;
    for (int run = 0; run < RUNS; run++) {
        struct mallinfo2 before = mallinfo2();
        double began = seconds_of(CLOCK_MONOTONIC);
        struct resil_group *group = open_member(0, 1);
        EXPECT(resil_group_start(group, cards, size - 1));
        starts[run] = seconds_of(CLOCK_MONOTONIC) - began;
        struct mallinfo2 after = mallinfo2();
        bytes = after.uordblks + after.hblkhd - before.uordblks - before.hblkhd;
        usleep(2000);
        began = seconds_of(CLOCK_MONOTONIC);
        resil_group_leave(group);
        resil_group_close(group);
        ends[run] = seconds_of(CLOCK_MONOTONIC) - began;
    }
    qsort(starts, RUNS, sizeof *starts, compare);
    qsort(ends, RUNS, sizeof *ends, compare);
    printf("%5zu members: open and start %.2f ms, leave and close %.2f ms, heap %zu bytes\n", size,
           starts[RUNS / 2] * 1e3, ends[RUNS / 2] * 1e3, bytes);
    free(cards);
    resil_group_close(sink);
}

static void measure_idling(double period) {
    struct resil_group *groups[IDLERS];
    struct resil_group_card cards[IDLERS];
    for (int i = 0; i < IDLERS; i++)
        cards[i] = resil_group_card(groups[i] = open_member(i, period));
    for (int i = 0; i < IDLERS; i++)
        EXPECT(resil_group_start(groups[i], cards, IDLERS));
    double before = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
    sleep(IDLE_SECONDS);
    double share = (seconds_of(CLOCK_PROCESS_CPUTIME_ID) - before) / IDLE_SECONDS / IDLERS;
    printf("idle at a period of %g s: %.3f%% of a core for each member\n", period, 100 * share);
    for (int i = 0; i < IDLERS; i++)
        resil_group_close(groups[i]);
}

int main(void) {
    EXPECT(resil_group_make_key(key));
    measure_life(4);
    measure_life(64);
    measure_life(CROWD);
    measure_idling(0.1);
    measure_idling(1);
    return 0;
}
